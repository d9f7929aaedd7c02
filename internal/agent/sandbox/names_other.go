//go:build !unix

package sandbox

import "io/fs"

// HasOtherNames cannot tell here, where no turn can run a command to make a hard link either.
func HasOtherNames(fs.FileInfo) bool { return false }
