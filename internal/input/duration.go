package input

import (
	"strings"
	"time"

	"lvl/pkg/kv"
)

// Duration reads a length of time such as 500ms, 90s, 1h30m or 7d. A bare
// number is seconds, and a day is 24 hours. It is never negative.
func Duration(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	switch {
	case !hasDays && isDecimal(text):
		days, rest = "0", text+"s"
	case !hasDays:
		days, rest = "0", text
	case rest == "":
		rest = "0"
	}
	// The library has no unit above hours, so days are read as hours and scaled.
	hours, daysErr := time.ParseDuration(days + "h")
	short, restErr := time.ParseDuration(rest)
	total := 24*hours + short
	if daysErr != nil || restErr != nil || !isDecimal(days) || short < 0 || 24*hours/24 != hours || total < short {
		return 0, kv.Invalidf("%.40q is not a duration such as 500ms, 90s, 1h30m or 7d", text)
	}
	return total, nil
}

func isDecimal(text string) bool { return text != "" && strings.Trim(text, "0123456789.") == "" }
