package whatsapptest

import (
	"context"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/coder/websocket"
	"go.mau.fi/libsignal/ecc"
	signalLog "go.mau.fi/libsignal/logger"
	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waCert"
	"go.mau.fi/whatsmeow/proto/waWa6"
	"go.mau.fi/whatsmeow/socket"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"go.mau.fi/whatsmeow/util/keys"
	"golang.org/x/crypto/curve25519"
	"google.golang.org/protobuf/proto"
)

type credentials struct {
	root, static *keys.KeyPair
	chain        []byte
}

// authority is shared by all servers, since whatsmeow has one trusted root per process.
var authority = sync.OnceValue(func() credentials {
	root, intermediate, static := keys.NewKeyPair(), keys.NewKeyPair(), keys.NewKeyPair()
	whatsmeow.WACertPubKey = *root.Pub
	signalLog.Debug() // libsignal makes its logger on first use, without a lock
	chain := &waCert.CertChain{Intermediate: certify(root, 0, intermediate), Leaf: certify(intermediate, 1, static)}
	return credentials{root: root, static: static, chain: must(proto.Marshal(chain))}
})

func certify(issuer *keys.KeyPair, issuerSerial uint32, subject *keys.KeyPair) *waCert.CertChain_NoiseCertificate {
	details := must(proto.Marshal(&waCert.CertChain_NoiseCertificate_Details{
		Serial: new(issuerSerial + 1), IssuerSerial: &issuerSerial, Key: subject.Pub[:],
		NotBefore: new(uint64(1)), NotAfter: new(uint64(1 << 33)),
	}))
	return &waCert.CertChain_NoiseCertificate{Details: details, Signature: sign(issuer, details)}
}

func sign(key *keys.KeyPair, message []byte) []byte {
	signature := ecc.CalculateSignature(ecc.NewDjbECPrivateKey(*key.Priv), message)
	return signature[:]
}

// A cipherState is one key and the count of its uses.
type cipherState struct {
	aead cipher.AEAD
	uses uint32
}

func newCipherState(key []byte) *cipherState { return &cipherState{aead: must(gcmutil.Prepare(key))} }

func (c *cipherState) nonce() []byte {
	c.uses++
	return binary.BigEndian.AppendUint32(make([]byte, 8), c.uses-1)
}

func (c *cipherState) seal(plain, context []byte) []byte {
	return c.aead.Seal(nil, c.nonce(), plain, context)
}

func (c *cipherState) open(sealed, context []byte) ([]byte, error) {
	return c.aead.Open(nil, c.nonce(), sealed, context)
}

// A handshake is the responder's side of Noise XX. It keeps its first error.
type handshake struct {
	transcript, chainKey []byte
	cipher               *cipherState
	err                  error
}

func (h *handshake) absorb(data []byte) {
	sum := sha256.Sum256(slices.Concat(h.transcript, data))
	h.transcript = sum[:]
}

func (h *handshake) derive(secret []byte) (first, second []byte) {
	both := must(hkdf.Key(sha256.New, secret, h.chainKey, "", 64))
	return both[:32], both[32:]
}

func (h *handshake) agree(ours *keys.KeyPair, theirs []byte) {
	secret, err := curve25519.X25519(ours.Priv[:], theirs)
	chainKey, key := h.derive(secret)
	h.chainKey, h.cipher, h.err = chainKey, newCipherState(key), errors.Join(h.err, err)
}

func (h *handshake) seal(plain []byte) []byte {
	sealed := h.cipher.seal(plain, h.transcript)
	h.absorb(sealed)
	return sealed
}

func (h *handshake) open(sealed []byte) []byte {
	plain, err := h.cipher.open(sealed, h.transcript)
	h.absorb(sealed)
	h.err = errors.Join(h.err, err)
	return plain
}

// A secureSocket is a WebSocket after the handshake.
type secureSocket struct {
	ws        *websocket.Conn
	in, out   *cipherState
	clientKey []byte
	client    waWa6.ClientPayload
}

func secure(ctx context.Context, ws *websocket.Conn) (*secureSocket, error) {
	var hello, finish waWa6.HandshakeMessage
	if err := readHandshake(ctx, ws, len(socket.WAConnHeader), &hello); err != nil {
		return nil, err
	}
	ours, theirs := keys.NewKeyPair(), hello.GetClientHello().GetEphemeral()
	h := handshake{transcript: []byte(socket.NoiseStartPattern), chainKey: []byte(socket.NoiseStartPattern)}
	h.absorb(socket.WAConnHeader)
	h.absorb(theirs)
	h.absorb(ours.Pub[:])
	h.agree(ours, theirs)
	answer := &waWa6.HandshakeMessage_ServerHello{Ephemeral: ours.Pub[:], Static: h.seal(authority().static.Pub[:])}
	h.agree(authority().static, theirs)
	answer.Payload = h.seal(authority().chain)
	if err := writeFrame(ctx, ws, must(proto.Marshal(&waWa6.HandshakeMessage{ServerHello: answer}))); err != nil {
		return nil, err
	}

	if err := readHandshake(ctx, ws, 0, &finish); err != nil {
		return nil, err
	}
	s := &secureSocket{ws: ws, clientKey: h.open(finish.GetClientFinish().GetStatic())}
	h.agree(ours, s.clientKey)
	err := proto.Unmarshal(h.open(finish.GetClientFinish().GetPayload()), &s.client)
	in, out := h.derive(nil)
	s.in, s.out = newCipherState(in), newCipherState(out)
	return s, errors.Join(h.err, err)
}

func readHandshake(ctx context.Context, ws *websocket.Conn, prologue int, into *waWa6.HandshakeMessage) error {
	frame, err := readFrame(ctx, ws, prologue)
	if err != nil {
		return err
	}
	return proto.Unmarshal(frame, into)
}

// readFrame relies on whatsmeow putting each frame in a WebSocket message of its own.
func readFrame(ctx context.Context, ws *websocket.Conn, prologue int) ([]byte, error) {
	_, data, err := ws.Read(ctx)
	if err != nil {
		return nil, err
	}
	if len(data) < prologue+socket.FrameLengthSize {
		return nil, errors.New("short frame")
	}
	return data[prologue+socket.FrameLengthSize:], nil
}

func writeFrame(ctx context.Context, ws *websocket.Conn, frame []byte) error {
	length := binary.BigEndian.AppendUint32(nil, uint32(len(frame)))[1:]
	return ws.Write(ctx, websocket.MessageBinary, append(length, frame...))
}
