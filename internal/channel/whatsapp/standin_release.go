//go:build !whatsapptest

package whatsapp

// builtInStandIn is nil: nothing can point a release build at another server.
func builtInStandIn() dialFunc { return nil }
