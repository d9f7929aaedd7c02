package wire

import (
	"strconv"
	"testing"
)

func TestLatestSentIDsOutlastARestart(t *testing.T) {
	const count = 2*sentKept + 2
	dir := t.TempDir()
	sent, err := OpenSentIDs(dir)
	for i := 0; i < count && err == nil; i++ {
		err = sent.Add(strconv.Itoa(i))
	}
	if err == nil {
		sent, err = OpenSentIDs(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[int]bool{0: false, count - sentKept: true, count - 2: true, count - 1: true, count: false} {
		if sent.Has(strconv.Itoa(id)) != want {
			t.Errorf("Has(%d) = %v", id, !want)
		}
	}
}
