package routed

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/atomicfile"
	"opencodex/proxy/provider"
)

// LessonsFile is the name of the file in the state directory.
const LessonsFile = "learned.json"

const (
	// Callers choose the model names that are remembered, so their number is bounded.
	maxRemembered = 1024
	// A guess may have worked by chance, so after retestGuessAfter one request goes without it.
	// Causes pass too, so the same is done to a sure lesson after retestSureAfter.
	retestGuessAfter = 2 * time.Minute
	retestSureAfter  = time.Hour
)

// Lesson is a remedy that a model has needed. It holds no text of a request or a refusal.
type Lesson struct {
	Provider string `json:"provider"`
	// Service is a digest of the provider's protocol and address. Another service starts afresh.
	Service string    `json:"service"`
	Model   string    `json:"model"`
	Remedy  string    `json:"remedy"`
	Learned time.Time `json:"learned"`
	// Sure means that the provider's words named the remedy, or that it has passed a retest.
	Sure bool `json:"sure"`

	retested time.Time
}

type lessonsFile struct {
	Version int      `json:"version"`
	Lessons []Lesson `json:"lessons"`
}

// answered is what a model has been seen to take since the service started.
type answered struct {
	// tokens estimates the largest request.
	tokens int
	// cachedTokens is the most that it has read from its cache at once.
	cachedTokens int
	// image means that it has taken one.
	image bool
	// effort is that of the latest, and atOnce means that it was never refused.
	effort string
	atOnce bool
}

type modelKey struct{ provider, address, model string }

// Lessons remembers what each model has needed. It is safe for concurrent use. The
// zero value is ready, and keeps them in memory alone.
type Lessons struct {
	path     string
	onChange func()

	mu       sync.Mutex // guards the rest
	all      []Lesson
	answered map[modelKey]answered
}

// Open reads the lessons of earlier runs from a file, and keeps new ones there. It
// must come before any other use. onChange must not block.
func (l *Lessons) Open(path string, onChange func()) {
	l.path = path
	l.onChange = onChange
	var file lessonsFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("what was learned of models cannot be read, and will be learned again", "file", path, "error", err)
	}
	l.all = slices.DeleteFunc(file.Lessons, func(lesson Lesson) bool { return provider.FindRemedy(lesson.Remedy) == nil })
}

func serviceOf(p *provider.Provider) string {
	sum := sha256.Sum256([]byte(string(p.Config.Adapter) + " " + p.Config.BaseURL))
	return hex.EncodeToString(sum[:6])
}

func (lesson *Lesson) isOf(p *provider.Provider) bool {
	return lesson.Provider == p.Name && lesson.Service == serviceOf(p)
}

func (lesson *Lesson) isAbout(t provider.Target) bool {
	return lesson.Model == t.Model && lesson.isOf(t.Provider)
}

func (lesson *Lesson) isDue(now time.Time) bool {
	if lesson.Sure && now.Sub(lesson.Learned) < retestSureAfter {
		return false
	}
	return now.Sub(lesson.Learned) >= retestGuessAfter && now.Sub(lesson.retested) >= retestGuessAfter
}

// Of returns a provider's lessons, the oldest first.
func (l *Lessons) Of(p *provider.Provider) []Lesson {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.all), func(lesson Lesson) bool { return !lesson.isOf(p) })
}

// Forget drops the lessons of one of a provider's models, or with no model of all, and counts them.
func (l *Lessons) Forget(providerName, model string) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(l.all)
	l.all = slices.DeleteFunc(l.all, func(lesson Lesson) bool {
		return lesson.Provider == providerName && (model == "" || lesson.Model == model)
	})
	if len(l.all) == before {
		return 0, nil
	}
	return before - len(l.all), l.save()
}

// recall returns a model's remedies, and the one among them that is due for a retest, if any.
func (l *Lessons) recall(t provider.Target, now time.Time) (remedies []*provider.Remedy, doubted *provider.Remedy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.all {
		lesson := &l.all[i]
		if !lesson.isAbout(t) {
			continue
		}
		remedy := provider.FindRemedy(lesson.Remedy)
		remedies = append(remedies, remedy)
		if doubted == nil && lesson.isDue(now) {
			doubted = remedy
			lesson.retested = now
		}
	}
	return remedies, doubted
}

// keep stores the remedies that led to an answer, except those for one history alone.
func (l *Lessons) keep(t provider.Target, remedies []*provider.Remedy, sure *provider.Remedy, now time.Time) {
	remedies = slices.DeleteFunc(remedies, func(r *provider.Remedy) bool { return r.Once })
	if len(remedies) == 0 || !provider.ValidModelID(t.Model) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, remedy := range remedies {
		l.remove(t, remedy)
		l.all = append(l.all, Lesson{
			Provider: t.Provider.Name, Service: serviceOf(t.Provider), Model: t.Model,
			Remedy: remedy.ID, Learned: now.UTC().Truncate(time.Second), Sure: remedy == sure,
		})
	}
	l.all = l.all[max(0, len(l.all)-maxRemembered):]
	l.saveOrWarn()
}

// drop forgets a remedy that the model has done without.
func (l *Lessons) drop(t provider.Target, remedy *provider.Remedy) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(t, remedy)
	l.saveOrWarn()
}

func (l *Lessons) remove(t provider.Target, remedy *provider.Remedy) {
	l.all = slices.DeleteFunc(l.all, func(lesson Lesson) bool { return lesson.Remedy == remedy.ID && lesson.isAbout(t) })
}

func (l *Lessons) saveOrWarn() {
	if err := l.save(); err != nil {
		slog.Warn("what was learned of a model lasts only until the service restarts", "error", err)
	}
}

func (l *Lessons) save() error {
	if l.path == "" {
		return nil
	}
	defer l.onChange()
	data, err := json.Marshal(lessonsFile{Version: 1, Lessons: l.all}, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(l.path, append(data, '\n'))
}

func keyOf(t provider.Target) modelKey {
	return modelKey{t.Provider.Name, t.Provider.Config.BaseURL, t.Model}
}

func (l *Lessons) noteAnswer(t provider.Target, latest answered) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.answered == nil || len(l.answered) >= maxRemembered {
		l.answered = map[modelKey]answered{}
	}
	latest.tokens = max(1, latest.tokens, l.answered[keyOf(t)].tokens)
	latest.cachedTokens = max(latest.cachedTokens, l.answered[keyOf(t)].cachedTokens)
	latest.image = latest.image || l.answered[keyOf(t)].image
	l.answered[keyOf(t)] = latest
}

func (l *Lessons) answeredBy(t provider.Target) answered {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.answered[keyOf(t)]
}
