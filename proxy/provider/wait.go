package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	amountPattern = `([0-9]+(?:\.[0-9]+)?) ?(milliseconds?|millis|msecs?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)`
	// No zone is further ahead of UTC.
	earliestZone = 14 * time.Hour
	// Anything longer means the same, and would overflow.
	maxWait = 365 * 24 * time.Hour
)

var (
	delayInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:again (?:in|after)|retry (?:in|after)|resets? (?:in|after)|wait(?: for)?|retry_?(?:delay|after)\\?":)` +
			`[ :"\\]*(?:about )?((?:` + amountPattern + `[ ,]*(?:and )?)+\b|[0-9]+(?:\.[0-9]+)?)`)
	})
	amountInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(amountPattern) })
	momentInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d:\d\d)(?:\.\d+)?(z|[+-]\d\d:\d\d)?`)
	})
)

// retryAfter returns how long a service asks us to wait, or 0. Headers outrank its
// text, which is in lower case.
func retryAfter(header http.Header, text string, now time.Time) time.Duration {
	if wait := times(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	if value := header.Get("Retry-After"); value != "" {
		return until(value, now)
	}
	return cmp.Or(untilReset(header, now), delayIn(text), untilMomentIn(text, now))
}

// untilReset reads the reset headers of the allowances that are used up.
func untilReset(header http.Header, now time.Time) (wait time.Duration) {
	for name := range header {
		if strings.Contains(name, "Ratelimit") && strings.Contains(name, "Remaining") && header.Get(name) == "0" {
			wait = max(wait, until(header.Get(strings.Replace(name, "Remaining", "Reset", 1)), now))
		}
	}
	return wait
}

// until reads a header that is a date, a Unix time, a number of seconds or a duration.
func until(value string, now time.Time) time.Duration {
	const earliestUnixSeconds, earliestUnixMillis = 1e9, 1e12
	for _, layout := range []string{http.TimeFormat, time.RFC3339} {
		if moment, err := time.Parse(layout, value); err == nil {
			return max(0, moment.Sub(now))
		}
	}
	switch number, _ := strconv.ParseFloat(value, 64); {
	case number >= earliestUnixMillis:
		return max(0, time.UnixMilli(int64(number)).Sub(now))
	case number >= earliestUnixSeconds:
		return max(0, time.Unix(int64(number), 0).Sub(now))
	}
	return duration(strings.ToLower(value))
}

func delayIn(text string) time.Duration {
	match := delayInText().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	return duration(match[1])
}

// duration reads "1m2.5s", "2 hours, 5 minutes" or a bare number of seconds.
func duration(text string) time.Duration {
	total := times(text, time.Second)
	for _, match := range amountInText().FindAllStringSubmatch(text, 4) {
		total += times(match[1], unitOf(match[2]))
	}
	return total
}

func unitOf(name string) time.Duration {
	if strings.HasPrefix(name, "ms") || strings.HasPrefix(name, "milli") {
		return time.Millisecond
	}
	return map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}[name[0]]
}

// times returns so many units, or 0 if number is not a positive number.
func times(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(maxWait)))
	}
	return 0
}

// untilMomentIn reads a time to come, which looks the same in any language. It needs a zone.
func untilMomentIn(text string, now time.Time) time.Duration {
	match := momentInText().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	return until(match[1]+"T"+match[2]+strings.ToUpper(match[3]), now)
}

// namesDistantTime reports whether the text has a time that is still to come in every zone.
func namesDistantTime(text string, now time.Time) bool {
	match := momentInText().FindStringSubmatch(text)
	return match != nil && until(match[1]+"T"+match[2]+"Z", now) > earliestZone+time.Hour
}
