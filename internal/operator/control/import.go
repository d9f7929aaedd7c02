package control

import "pincer/internal/gateway"

// What can be asked about the session stores.
var (
	Import  = defineWithSteps("import", (*gateway.Gateway).Import)
	Compact = define("compact", (*gateway.Gateway).Compact)
)
