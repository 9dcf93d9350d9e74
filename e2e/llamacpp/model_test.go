package llamacpp

import (
	"fmt"
	"slices"
	"strings"
)

// The model is one layer of the llama architecture whose weights are a script. Each
// piece of a reply is a token that predicts the next. After a prompt it begins the
// first reply, or the second if its one attention head finds the cue in that prompt.

const width = 32

type matrix [][width]float32

// What the dimensions of the hidden state mean. Each piece has one of its own after these.
const (
	always = iota
	inPrompt
	isCue
	cueFound
	firstPiece
)

// llama.cpp's types of token.
const (
	normalToken      int32 = 1
	unknownToken     int32 = 2
	controlToken     int32 = 3
	userDefinedToken int32 = 4
	byteToken        int32 = 6
)

const space = "▁" // as SentencePiece spells it

type vocabulary struct {
	texts []string
	types []int32
}

func (v *vocabulary) add(text string, kind int32) (token int) {
	if slices.Contains(v.texts[max(0, len(v.texts)-width):], text) {
		panic("two tokens are spelt " + text)
	}
	v.texts = append(v.texts, text)
	v.types = append(v.types, kind)
	return len(v.texts) - 1
}

// addAlphabet lets any prompt be tokenised. Pairs halve its length, and so the test's time.
func (v *vocabulary) addAlphabet() {
	for b := range 256 {
		v.add(fmt.Sprintf("<0x%02X>", b), byteToken)
	}
	letters := []string{space}
	for c := '!'; c <= '~'; c++ {
		letters = append(letters, string(c))
	}
	for _, first := range letters {
		v.add(first, normalToken)
		for _, second := range letters {
			v.add(first+second, normalToken)
		}
	}
}

// scriptedModel returns a model that says before until its prompt holds cue, and then after.
// All pieces must differ, and have three characters or more.
func scriptedModel(before []string, cue string, after []string) []byte {
	var v vocabulary
	unknown := v.add("<unk>", unknownToken)
	begin := v.add("<s>", controlToken)
	end := v.add("</s>", controlToken)
	v.addAlphabet()
	cueToken := v.add(cue, userDefinedToken)
	firstBefore := cueToken + 1
	firstAfter := firstBefore + len(before)
	for _, piece := range slices.Concat(before, after) {
		v.add(strings.ReplaceAll(piece, " ", space), normalToken)
	}
	size := len(v.texts)

	embedding := make(matrix, size)
	output := make(matrix, size)
	for token := range size {
		embedding[token][always] = 1
		if token < firstBefore {
			embedding[token][inPrompt] = 1
			continue
		}
		next := token + 1
		if next == firstAfter || next == size {
			next = end
		}
		own := firstPiece + token - firstBefore
		embedding[token][own] = 1
		output[next][own] = 60
	}
	embedding[cueToken][isCue] = 1
	output[firstBefore][inPrompt] = 20
	output[firstAfter] = [width]float32{inPrompt: 20, always: -5, cueFound: 12}

	var g gguf
	g.describe(v)
	g.set("tokenizer.ggml.unknown_token_id", unknown)
	g.set("tokenizer.ggml.bos_token_id", begin)
	g.set("tokenizer.ggml.eos_token_id", end)
	g.add("token_embd", embedding)
	g.add("output", output)
	g.addLayer()
	return g.bytes()
}

func (g *gguf) describe(v vocabulary) {
	g.set("general.architecture", "llama")
	g.set("llama.context_length", 262144)
	g.set("llama.block_count", 1)
	g.set("llama.embedding_length", width)
	g.set("llama.feed_forward_length", width)
	g.set("llama.attention.head_count", 1)
	g.set("llama.attention.layer_norm_rms_epsilon", 1e-5)
	g.set("llama.rope.dimension_count", width)
	g.set("llama.rope.freq_base", 1e12)
	g.set("tokenizer.ggml.model", "llama")
	g.set("tokenizer.ggml.add_space_prefix", false)
	g.set("tokenizer.ggml.tokens", v.texts)
	g.set("tokenizer.ggml.token_type", v.types)
	g.set("tokenizer.ggml.scores", make([]float32, len(v.texts)))
}

func (g *gguf) addLayer() {
	oneWeight := func(row, column int, weight float32) matrix {
		m := make(matrix, width)
		m[row][column] = weight
		return m
	}
	// Positions rotate the last dimension so slowly that the cue is found at any distance.
	const steady = width - 1
	g.add("blk.0.attn_q", oneWeight(steady, always, 4))
	g.add("blk.0.attn_k", oneWeight(steady, isCue, 4))
	g.add("blk.0.attn_v", oneWeight(0, isCue, 1))
	g.add("blk.0.attn_output", oneWeight(cueFound, 0, 0.3))
	for _, unused := range []string{"blk.0.ffn_gate", "blk.0.ffn_up", "blk.0.ffn_down"} {
		g.add(unused, make(matrix, width))
	}
	ones := matrix{[width]float32(slices.Repeat([]float32{1}, width))}
	for _, norm := range []string{"blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"} {
		g.add(norm, ones)
	}
}
