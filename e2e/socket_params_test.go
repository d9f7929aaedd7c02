package e2e

import "testing"

func TestAnIdempotencyKeyOfAnotherSessionIsRefusedAloud(t *testing.T) {
	h := newServedHome(t)
	h.start()
	c := h.openSocket()
	send := func(session string) string {
		return c.call("chat.send", object{"sessionKey": session, "message": "apples?", "idempotencyKey": "run-1"})
	}
	wantContains(t, send("main"), `"started"`)
	c.await("run-1", `"final"`)
	for range 2 {
		wantContains(t, send("other"), `"ok":false`, "another session")
	}
	wantContains(t, send("main"), `"status":"ok"`)
}

func TestAClientBoundsItsTurnAndAsksForExcerpts(t *testing.T) {
	h := newServedHome(t)
	h.start()
	c := h.openSocket()
	for _, fruit := range []string{"apples", "plums"} {
		c.call("chat.send", object{"message": fruit + "?", "idempotencyKey": fruit})
		c.await(fruit, `"final"`)
	}
	wantLacks(t, c.call("sessions.list", nil), "apples", "plums")
	wantContains(t, c.call("sessions.list", object{"includeDerivedTitles": true, "includeLastMessage": true}),
		`"derivedTitle":"apples?"`, `"lastMessagePreview":"about plums"`)

	defer h.model.Hold("pears?")()
	c.call("chat.send", object{"message": "pears?", "idempotencyKey": "late", "timeoutMs": 20})
	c.await("late", `"state":"error"`, "timeoutMs")
}
