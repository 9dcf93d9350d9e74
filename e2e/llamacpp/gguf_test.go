package llamacpp

import (
	"bytes"
	"encoding/binary"
)

// gguf builds a file in llama.cpp's format, version 3, with tensors of 32-bit floats.
type gguf struct {
	facts, index, weights bytes.Buffer
	factCount, tensors    uint64
}

// The format's numbers for the types of values.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

const ggufAlignment = 32

func put(b *bytes.Buffer, values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			put(b, uint64(len(text)), []byte(text))
		} else if err := binary.Write(b, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func align(b *bytes.Buffer) {
	for b.Len()%ggufAlignment != 0 {
		b.WriteByte(0)
	}
}

// set adds a fact about the model.
func (g *gguf) set(name string, value any) {
	g.factCount++
	put(&g.facts, name)
	switch v := value.(type) {
	case int:
		put(&g.facts, ggufUint32, uint32(v))
	case float64:
		put(&g.facts, ggufFloat32, float32(v))
	case bool:
		put(&g.facts, ggufBool, v)
	case string:
		put(&g.facts, ggufString, v)
	case []int32:
		put(&g.facts, ggufArray, ggufInt32, uint64(len(v)), v)
	case []float32:
		put(&g.facts, ggufArray, ggufFloat32, uint64(len(v)), v)
	case []string:
		put(&g.facts, ggufArray, ggufString, uint64(len(v)))
		for _, text := range v {
			put(&g.facts, text)
		}
	default:
		panic("no GGUF type for " + name)
	}
}

// add adds a tensor. A single row is a vector.
func (g *gguf) add(name string, rows matrix) {
	shape := []uint64{width, uint64(len(rows))}
	if len(rows) == 1 {
		shape = shape[:1]
	}
	const floats uint32 = 0
	g.tensors++
	put(&g.index, name+".weight", uint32(len(shape)), shape, floats, uint64(g.weights.Len()))
	for i := range rows {
		put(&g.weights, rows[i][:])
	}
	align(&g.weights)
}

func (g *gguf) bytes() []byte {
	const version uint32 = 3
	var file bytes.Buffer
	put(&file, []byte("GGUF"), version, g.tensors, g.factCount, g.facts.Bytes(), g.index.Bytes())
	align(&file)
	file.Write(g.weights.Bytes())
	return file.Bytes()
}
