//go:build !whatsapptest

package whatsapp

// builtInTestDial is nil: nothing can point a release build at another server.
func builtInTestDial() dialFunc { return nil }
