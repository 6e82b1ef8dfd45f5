package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
)

// errBody is for a frame that was read whole, so the next one can still be found.
var errBody = errors.New("the body is no JSON-RPC message")

// codec reads a frame to its end whatever is in it, and its headers in any case. The library's does neither.
type codec struct{ jsonrpc2.VSCodeObjectCodec }

func (codec) ReadObject(in *bufio.Reader, v any) error {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return err
	}
	length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 31)
	if err != nil {
		return errors.New("a message has no valid Content-Length")
	}
	body, err := io.ReadAll(io.LimitReader(in, int64(length)))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, v); err != nil {
		return fmt.Errorf("%w: %s", errBody, err.Error())
	}
	return nil
}
