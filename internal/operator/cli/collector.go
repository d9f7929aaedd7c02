package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A collector tunes garbage collection. The zero value leaves it alone.
type collector struct {
	tuned bool
	// resume ends the putting off.
	resume runtime.Cleanup
}

// putOffCollecting moves the first collection from 4 MiB to 64, unless the user has set GOGC.
// Go would begin one right after the packages' initialisation, and most of what comes next is the config, which is kept.
func putOffCollecting() collector {
	if os.Getenv("GOGC") != "" {
		return collector{}
	}
	usual := debug.SetGCPercent(1600)
	return collector{tuned: true, resume: runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)}
}

// serve sets how much garbage may pile up in a gateway. A small heap gets about minHeadroom, or it would be
// collected every few turns, for a fifth of the CPU. A large one gets half of Go's default, which saves a fifth of the memory.
func (c collector) serve() {
	if !c.tuned {
		return
	}
	c.resume.Stop()
	adjustHeadroom(0)
	time.AfterFunc(time.Second, debug.FreeOSMemory) // the garbage of the start
}

// adjustHeadroom runs again after each collection.
func adjustHeadroom(current int) {
	const minHeadroom, step, most = 24 << 20, 50, 300
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(min(max(100*minHeadroom/max(live[0].Value.Uint64(), 1)/step*step, step), most))
	if percent != current { // setting it stops every goroutine
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), adjustHeadroom, percent)
}
