package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"pincer/internal/support/textenc"
)

// maxEvent bounds one line of a transcript. A longer one counts as damaged.
const maxEvent = 32 << 20

// readIndex returns the sessions in a sessions.json, as far as it can be read.
func readIndex(s source) (sessions []*candidate, err error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archives, err := resetArchives(s.dir)
	if err != nil {
		return nil, err
	}
	sessions, err = decodeIndex(file)
	for _, c := range sessions {
		for _, id := range c.EarlierIDs {
			if name := archives[id]; name != "" && id != c.SessionID {
				c.transcripts = append(c.transcripts, fileTranscript(id, filepath.Join(s.dir, name)))
			}
		}
		// The path is from the machine that wrote it, and may lead anywhere.
		name := cmp.Or(c.SessionFile, c.SessionID+".jsonl")
		name = name[strings.LastIndexAny(name, `/\`)+1:]
		c.transcripts = append(c.transcripts, fileTranscript(c.SessionID, filepath.Join(s.dir, name)))
	}
	return sessions, err
}

func decodeIndex(r io.Reader) (sessions []*candidate, err error) {
	decoder := json.NewDecoder(textenc.NewReader(r))
	if open, err := decoder.Token(); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	for {
		key, err := decoder.Token()
		if key == json.Delim('}') {
			return sessions, nil
		}
		c := &candidate{name: fmt.Sprint(key)}
		if err == nil {
			err = lenient(decoder.Decode(&c.entry))
		}
		if err != nil {
			return sessions, fmt.Errorf("it is damaged after %d sessions, at byte %d: %w", len(sessions), decoder.InputOffset(), err)
		}
		sessions = append(sessions, c)
	}
}

// resetArchives maps the id of each transcript that a reset has closed to its file's name.
func resetArchives(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	archives := map[string]string{}
	for _, file := range entries {
		if base, _, ok := strings.Cut(file.Name(), ".jsonl.reset."); ok {
			id, _, _ := strings.Cut(base, "-topic-")
			archives[id] = file.Name()
		}
	}
	return archives, err
}

func fileTranscript(id, path string) transcript {
	return transcript{id: id, name: path, stamp: stamp(path), scan: func(visit func([]byte) error) error {
		file, err := openRegular(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return scanLines(file, visit)
	}}
}

func openRegular(path string) (*os.File, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is a symbolic link or not a regular file")
	}
	return os.Open(path)
}

// scanLines passes on each line that is not blank. One that is too long is passed empty.
func scanLines(r io.Reader, visit func([]byte) error) error {
	lines := bufio.NewReader(textenc.NewReader(r))
	var line []byte
	for size := 0; ; {
		piece, err := lines.ReadSlice('\n')
		size += len(piece)
		if size <= maxEvent {
			line = append(line, piece...)
		} else {
			line = line[:0]
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if size > maxEvent || len(bytes.TrimSpace(line)) > 0 {
			if err := visit(line); err != nil {
				return err
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the file
		}
		line, size = line[:0], 0
	}
}
