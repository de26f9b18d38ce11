// Bare is a reference with no peer in it: one loop that reads a line and writes
// a reply, with no check, goroutine or lock. It shows what a round trip over
// stdio costs at the least. It does not pass the suite, and is not meant to.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/bytedance/sonic"
	"github.com/bytedance/sonic/encoder"

	"github.com/acp-bench/acp-bench/acp"
)

var afresh = flag.Bool("sonic", false, "encode each reply with sonic, and not from ready bytes")

const (
	head     = `{"jsonrpc":"2.0","id":`
	middle   = `,"result":`
	headroom = 128 // for head and an id
)

// A reply is kept with room before it for the envelope, so that sending ready
// bytes copies nothing and takes one write.
type reply struct {
	frame []byte // headroom, middle, the result, "}\n"
	value any    // set if the result is to be encoded afresh
}

func (r *reply) send(id []byte) error {
	if r.value != nil {
		r.frame = r.frame[:headroom+len(middle)]
		if err := encoder.EncodeInto(&r.frame, r.value, encoder.CompactMarshaler|encoder.ValidateString); err != nil {
			return err
		}
		r.frame = append(r.frame, "}\n"...)
	}
	start := headroom - len(id) - len(head)
	if start < 0 {
		return fmt.Errorf("an id of %d bytes is too long", len(id))
	}
	copy(r.frame[start+copy(r.frame[start:], head):], id)
	_, err := os.Stdout.Write(r.frame[start:])
	return err
}

func ready(result []byte) *reply {
	return &reply{frame: fmt.Appendf(make([]byte, headroom), "%s%s}\n", middle, result)}
}

func main() {
	flag.Parse()
	if *afresh && sonic.APIKind != sonic.UseSonicJSON {
		log.Fatal("sonic falls back to encoding/json on this platform")
	}
	growPipe(os.Stdout)
	if err := serve(bufio.NewReader(os.Stdin)); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func serve(in *bufio.Reader) error {
	var (
		kept     = make(map[string]*reply)
		line     []byte
		last     *reply // the answer to the last request, if that was a get
		lastTail []byte // what followed that request's id
	)
	for {
		part, err := in.ReadSlice('\n')
		for line = append(line[:0], part...); errors.Is(err, bufio.ErrBufferFull); line = append(line, part...) {
			part, err = in.ReadSlice('\n')
		}
		if err != nil {
			return err
		}
		// A get that differs from the last only in a numeric id needs no parsing.
		rest, usual := bytes.CutPrefix(line, []byte(head))
		id, tail, _ := bytes.Cut(rest, []byte(","))
		if usual && rest[0] != '"' && last != nil && bytes.Equal(tail, lastTail) {
			err = last.send(id)
		} else {
			last, err = answer(line, kept)
			lastTail = append(lastTail[:0], tail[:min(len(tail), 1<<10)]...)
		}
		if err != nil {
			return err
		}
	}
}

// answer is the slow path. It returns the reply that it sent, if that was to a get.
func answer(line []byte, kept map[string]*reply) (*reply, error) {
	var req struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Key, Method string
			Value       json.RawMessage
		}
	}
	if json.Unmarshal(line, &req) != nil || req.ID == nil {
		return nil, nil
	}
	switch p := req.Params; {
	case req.Method == "_bench/get" && kept[p.Key] != nil:
		return kept[p.Key], kept[p.Key].send(req.ID)
	case req.Method == "_bench/hello":
		return nil, ready([]byte(`{"contract":1,"name":"bare","version":"1","cases":[]}`)).send(req.ID)
	case req.Method == "_bench/load":
		r := ready(p.Value)
		if kept[p.Key] = r; *afresh {
			var err error
			if r.value, err = decode(p.Method, p.Value); err != nil {
				return nil, err
			}
		}
		return nil, ready([]byte("{}")).send(req.ID)
	}
	_, err := fmt.Printf(head+`%s,"error":{"code":-32601,"message":"Method not found"}}`+"\n", req.ID)
	return nil, err
}

func decode(method string, data []byte) (value any, err error) {
	if value = acp.NewResult(method); value != nil {
		return value, acp.UnmarshalIntact(data, value)
	}
	err = sonic.Config{UseInt64: true, CopyString: true}.Froze().Unmarshal(data, &value)
	return value, err
}
