package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pincer/internal/operator/control"
)

// Call asks a running server one thing, as a WebSocket client.
func Call(ctx context.Context, e control.Entrance, method string, params json.RawMessage) (json.RawMessage, error) {
	socket, _, err := websocket.Dial(ctx, e.URL, nil) //nolint:bodyclose // Dial sees to the body
	if err != nil {
		return nil, fmt.Errorf("connecting to the gateway: %w", err)
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	ask := func(method string, params any) (json.RawMessage, error) {
		err := wsjson.Write(ctx, socket, object{"type": "req", "id": method, "method": method, "params": params})
		for err == nil {
			var payload json.RawMessage
			frame := response{Payload: &payload}
			if err = wsjson.Read(ctx, socket, &frame); frame.Error != nil {
				return nil, errors.New(frame.Error.Message)
			} else if frame.OK {
				return payload, nil
			}
		}
		return nil, err
	}
	if _, err := ask("connect", object{"minProtocol": protocol, "maxProtocol": protocol, "auth": object{"token": e.Secret}}); err != nil {
		return nil, err
	}
	return ask(method, params)
}
