package clients_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A gguf is part of a model file.
type gguf struct {
	bytes.Buffer
	entries uint64
}

func (g *gguf) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			g.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(g, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

// set adds a key to the metadata, after the format's number for its type.
func (g *gguf) set(key string, value any) {
	const unsigned, signed, float, text, list uint32 = 4, 5, 6, 8, 9
	g.entries++
	g.put(key)
	switch v := value.(type) {
	case int:
		g.put(unsigned, uint32(v))
	case float64:
		g.put(float, float32(v))
	case string:
		g.put(text, v)
	case []int32:
		g.put(list, signed, uint64(len(v)), v)
	case []float32:
		g.put(list, float, uint64(len(v)), v)
	case []string:
		g.put(list, text, uint64(len(v)))
		for _, item := range v {
			g.put(item)
		}
	}
}

// tinyModel writes a model that answers everything with say, and returns its path. The whole
// answer is one token. Its one layer does nothing, so each token depends only on the one before.
func tinyModel(t *testing.T, say string) string {
	t.Helper()
	const width, endToken = 64, 2
	const normal, unknown, control, rawByte = 1, 2, 3, 6
	tokens, kinds := []string{"<unk>", "<s>", "</s>"}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, rawByte)
	}
	tokens, kinds = append(tokens, "▁", strings.ReplaceAll(say, " ", "▁")), append(kinds, normal, normal)
	answer := len(tokens) - 1

	var meta, index, weights gguf
	meta.set("general.architecture", "llama")
	meta.set("general.file_type", 0)
	for key, value := range map[string]any{
		"context_length": 65536, "embedding_length": width, "feed_forward_length": width, "block_count": 1, "vocab_size": len(tokens),
		"rope.dimension_count": width, "attention.head_count": 1, "attention.head_count_kv": 1, "attention.layer_norm_rms_epsilon": 1e-5,
	} {
		meta.set("llama."+key, value)
	}
	for key, value := range map[string]any{
		"model": "llama", "tokens": tokens, "token_type": kinds, "scores": make([]float32, len(tokens)),
		"unknown_token_id": 0, "bos_token_id": 1, "eos_token_id": endToken,
	} {
		meta.set("tokenizer.ggml."+key, value)
	}

	tensor := func(name string, values []float32) {
		shape := []uint64{width}
		if len(values) > width {
			shape = append(shape, uint64(len(values)/width))
		}
		index.entries++
		index.put(name+".weight", uint32(len(shape)), shape, uint32(0), uint64(weights.Len()))
		weights.put(values)
	}
	// Every token but the answer points along the first axis, which predicts the answer. The second predicts the end.
	input, output := make([]float32, width*len(tokens)), make([]float32, width*len(tokens))
	for token := range answer {
		input[token*width] = 1
	}
	input[answer*width+1], output[answer*width], output[endToken*width+1] = 1, 9, 9
	tensor("token_embd", input)
	tensor("output", output)
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		tensor(name, slices.Repeat([]float32{1}, width))
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		tensor("blk.0."+name, make([]float32, width*width))
	}

	var file gguf
	file.put([]byte("GGUF"), uint32(3), index.entries, meta.entries, meta.Bytes(), index.Bytes())
	file.put(make([]byte, -file.Len()&31), weights.Bytes())
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
