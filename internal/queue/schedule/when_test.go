package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestCronExpressionsAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, expression, after, want string }{
		{"Europe/Warsaw", "30 2 * * *", "2026-03-28T12:00:00Z", "03-29 03:00+02, 03-30 02:30+02"},
		{"Europe/Warsaw", "30 2 * * *", "2026-10-24T12:00:00Z", "10-25 02:30+02, 10-26 02:30+01"},
		{"Europe/Warsaw", "30 2 * * *", "2026-10-25T01:10:00Z", "10-26 02:30+01"},
		{"Europe/Warsaw", "30 * * * *", "2026-10-25T00:00:00Z", "10-25 02:30+02, 10-25 02:30+01, 10-25 03:30+01"},
		{"Europe/Warsaw", "30 * * * *", "2026-03-29T00:00:00Z", "03-29 01:30+01, 03-29 03:30+02"},
		{"America/Santiago", "@daily", "2026-09-05T12:00:00Z", "09-06 01:00-03, 09-07 00:00-03"},
		{"America/New_York", "0 9 * * *", "2040-12-30T00:00:00Z", "12-30 09:00-05, 12-31 09:00-05, 01-01 09:00-05"},
		{"UTC", "0 9 13 * fri", "2026-01-08T00:00:00Z", "01-09 09:00+00, 01-13 09:00+00"},
		{"UTC", "0 9 L * *", "2026-02-01T00:00:00Z", "02-28 09:00+00, 03-31 09:00+00"},
	} {
		when := When{Cron: c.expression, Zone: c.zone}
		zone, err := when.location()
		must(t, err)
		at, err := time.Parse(time.RFC3339, c.after)
		must(t, err)
		var got []string
		for range strings.SplitSeq(c.want, ",") {
			at, err = when.next(at)
			must(t, err)
			got = append(got, at.In(zone).Format("01-02 15:04-07"))
		}
		want(t, c.expression+" in "+c.zone, strings.Join(got, ", "), c.want)
	}
}

func TestDailyJobFiresOnceOnEveryDayOfAYear(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		zone, _ := time.LoadLocation(rapid.SampledFrom([]string{"Europe/Warsaw", "America/New_York", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca"}).Draw(t, "zone"))
		spec, _ := parseCron(fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 4).Draw(t, "hour")))
		year := rapid.IntRange(2024, 2044).Draw(t, "year")
		at := time.Date(year, 1, 0, 12, 0, 0, 0, zone)
		for yearDay := 1; yearDay <= 365; yearDay++ {
			if at = nextMatch(spec, at).In(zone); at.YearDay() != yearDay {
				t.Fatalf("firing %d is at %v", yearDay, at)
			}
		}
	})
}

func FuzzTimingGivesAnErrorOrATimeToCome(f *testing.F) {
	f.Add("+1d2h", "", "")
	f.Add("2030-01-31 09:00+02:00", "", "")
	f.Add("", "90", "")
	f.Add("", "", "0 9 * * fri#3")
	f.Fuzz(func(t *testing.T, at, every, cron string) {
		now := time.Date(2026, 3, 29, 0, 59, 59, 5, time.UTC)
		when, err := Timing{at, every, cron, "Europe/Warsaw"}.parse(now, time.UTC)
		if err != nil {
			return
		}
		when.Anchor = now
		if next, err := when.next(now); err == nil && (next.Before(now) || !when.once() && next.Equal(now)) {
			t.Errorf("the next firing is at %v", next)
		}
	})
}
