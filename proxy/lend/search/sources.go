package search

import (
	"slices"
	"strings"

	"opencodex/proxy/rawjson"
)

const (
	// maxSources are listed, out of at most maxNoted.
	maxSources = 10
	maxNoted   = 200
	// maxSourceBytes bounds an address and its title together.
	maxSourceBytes = 2000
)

// Sources gathers the pages that a search model's stream names. The zero value is ready.
type Sources struct{ pages []source }

type source struct {
	page
	// cited means that the answer rests on it. The others were only found.
	cited bool
}

type page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// event has the places where each protocol names a page. Ordinary turns have no use for
// them, so the adapters' decoders do not spend time there.
type event struct {
	// OpenAI's Responses.
	Item struct {
		Content []struct {
			Annotations []page `json:"annotations"`
		} `json:"content"`
	} `json:"item"`
	// Anthropic.
	Block struct {
		Content []page `json:"content"`
	} `json:"content_block"`
	Delta struct {
		Citation page `json:"citation"`
	} `json:"delta"`
	// Gemini.
	Candidates []struct {
		Grounding struct {
			Chunks []struct {
				Web struct {
					URI   string `json:"uri"`
					Title string `json:"title"`
				} `json:"web"`
			} `json:"groundingChunks"`
		} `json:"groundingMetadata"`
	} `json:"candidates"`
	// Chat Completions.
	Choices []struct {
		Delta struct {
			Annotations []struct {
				Citation page `json:"url_citation"`
			} `json:"annotations"`
		} `json:"delta"`
	} `json:"choices"`
}

// Hear takes the data of one event, in any provider's format.
func (s *Sources) Hear(data []byte) {
	var e event
	if rawjson.DecodeLenient(data, &e) != nil {
		return // an event of another shape names no page
	}
	for _, part := range e.Item.Content {
		for _, annotation := range part.Annotations {
			s.note(annotation, true)
		}
	}
	for _, result := range e.Block.Content {
		s.note(result, false)
	}
	s.note(e.Delta.Citation, true)
	for _, candidate := range e.Candidates {
		for _, chunk := range candidate.Grounding.Chunks {
			s.note(page{URL: chunk.Web.URI, Title: chunk.Web.Title}, true)
		}
	}
	for _, choice := range e.Choices {
		for _, annotation := range choice.Delta.Annotations {
			s.note(annotation.Citation, true)
		}
	}
}

func (s *Sources) note(p page, cited bool) {
	if p.URL == "" || len(p.URL)+len(p.Title) > maxSourceBytes {
		return
	}
	i := slices.IndexFunc(s.pages, func(known source) bool { return known.URL == p.URL })
	if i >= 0 {
		s.pages[i].cited = s.pages[i].cited || cited
	} else if len(s.pages) < maxNoted {
		s.pages = append(s.pages, source{page: p, cited: cited})
	}
}

// list returns a line for each page, the cited ones first.
func (s *Sources) list() string {
	var cited, others []string
	for _, p := range s.pages {
		line := "\n- " + strings.Join(strings.Fields(p.Title+" "+p.URL), " ")
		if p.cited {
			cited = append(cited, line)
		} else {
			others = append(others, line)
		}
	}
	lines := slices.Concat(cited, others)
	return strings.Join(lines[:min(len(lines), maxSources)], "")
}
