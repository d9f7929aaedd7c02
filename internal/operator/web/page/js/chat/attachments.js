/** @import { Attachment } from "../protocol.js" */

const maxFiles = 10;
// In base64, and with the longest text, this still fits one frame.
const maxMegabytes = 17;
const maxText = 1 << 20;

/** Says why a message cannot be sent, or returns "". @param {string} text @param {File[]} files */
export function whyRefused(text, files) {
  const hollow = files.find((file) => file.size === 0);
  if (hollow) return `${hollow.name} is empty.`;
  if (files.length > maxFiles) return `A message takes at most ${maxFiles} files.`;
  if (files.reduce((sum, file) => sum + file.size, 0) > maxMegabytes << 20) return `A message takes at most ${maxMegabytes} MB of files.`;
  return new Blob([JSON.stringify(text)]).size > maxText ? "The message is longer than 1 MB. Attach it as a file instead." : "";
}

/** @param {File} file @returns {Promise<Attachment>} */
export function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ fileName: file.name, mimeType: file.type, content: String(reader.result) });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}
