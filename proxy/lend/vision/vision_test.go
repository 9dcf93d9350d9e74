package vision

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
)

func inputOf(urls ...string) (input responses.Items) {
	for _, url := range urls {
		input = append(input, &responses.Item{Content: responses.Parts{{ImageURL: rawjson.Text(url)}}})
	}
	return input
}

// shown returns what a model is given for one image.
func shown(ctx context.Context, m *Memory, url string, describe Describer) string {
	blocks := []llm.Block{{Kind: llm.Image, Text: rawjson.Text(url)}}
	m.DescribeAll(ctx, "model", inputOf(url), describe).Replace(blocks)
	return blocks[0].Text.String()
}

func says(description string, err error) Describer {
	return func(context.Context, rawjson.Text) (string, error) { return description, err }
}

func TestAFailureIsKeptForAMinuteAndARefusalNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Memory
		want := func(describe Describer, words string) {
			t.Helper()
			if got := shown(t.Context(), &m, "a", describe); !strings.Contains(got, words) {
				t.Errorf("got %q, want %q", got, words)
			}
		}
		want(says("", &route.Refusal{Message: "over budget"}), "over budget")
		want(says("", errors.New("overloaded")), "overloaded")
		want(says("a cat", nil), "overloaded")
		time.Sleep(failureLasts)
		want(says("a cat", nil), "a cat")
		time.Sleep(24 * time.Hour)
		want(says("a dog", nil), "a cat")
	})
}

func TestAWaiterTakesOverFromARequestThatLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Memory
		first, leave := context.WithCancel(t.Context())
		go shown(first, &m, "a", func(ctx context.Context, _ rawjson.Text) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		synctest.Wait()
		time.AfterFunc(time.Second, leave)
		if got := shown(t.Context(), &m, "a", says("a cat", nil)); !strings.Contains(got, "a cat") {
			t.Error(got)
		}
	})
}

func TestMemoryIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Memory
		shown(t.Context(), &m, "in use", says("a cat", nil))
		for i := range 200 {
			time.Sleep(time.Second)
			shown(t.Context(), &m, fmt.Sprint(i), says(strings.Repeat("x", 100<<10), nil))
			if got := shown(t.Context(), &m, "in use", says("a dog", nil)); !strings.Contains(got, "a cat") || m.bytes > maxBytes {
				t.Fatalf("with %d bytes: %s", m.bytes, got)
			}
		}
	})
}

func TestOnlyTheLatestImagesAreDescribed(t *testing.T) {
	var urls []string
	for i := range 2 * maxImages {
		urls = append(urls, fmt.Sprint(i))
	}
	var asked atomic.Int32
	descriptions := new(Memory).DescribeAll(t.Context(), "model", inputOf(urls...), func(context.Context, rawjson.Text) (string, error) {
		asked.Add(1)
		return "words", nil
	})
	if asked.Load() != maxImages || descriptions[idOf(rawjson.Text(urls[len(urls)-1]))] == nil {
		t.Errorf("%d were described", asked.Load())
	}
}

// BenchmarkKnownImages is what each later turn of a thread pays, for images of 1 MB.
func BenchmarkKnownImages(b *testing.B) {
	for _, count := range []int{1, 50} {
		var urls []string
		for i := range count {
			urls = append(urls, fmt.Sprint(i, strings.Repeat("A", 1<<20)))
		}
		input := inputOf(urls...)
		var m Memory
		b.Run(fmt.Sprint(count, " images"), func(b *testing.B) {
			for b.Loop() {
				var blocks []llm.Block
				for _, item := range input {
					blocks = append(blocks, llm.Block{Kind: llm.Image, Text: item.Content[0].ImageURL})
				}
				m.DescribeAll(b.Context(), "model", input, says("words", nil)).Replace(blocks)
			}
		})
	}
}
