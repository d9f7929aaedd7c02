// Package e2e tests the built program as its user would: through its command
// line, its config file and loopback stand-ins for the platforms and the model.
//
// A test makes a home, adds what it needs, and starts a gateway:
//
//	h := newHome(t)
//	bot := h.addTelegram()
//	h.start()
//	bot.DM(ada, "apples?")
//	bot.wantSent(ada.DM(), "about apples")
//
// Nothing sleeps. To show that something did not happen, send a later message
// the same way and wait for its answer.
package e2e
