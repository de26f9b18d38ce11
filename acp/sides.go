package acp

import (
	"context"
	"fmt"
	"strings"

	"github.com/acp-bench/acp-bench/peer"
)

// Handler returns a handler that serves the agent's side of one connection.
//
// Whether or not Cancel is set, session/cancel ends the context of each prompt
// of that session that arrived before it, as does session/close if it is served.
// Whatever Prompt then returns, the client gets [StopReasonCancelled].
func (s Agent) Handler() peer.Handler {
	turns := newTurns()
	return func(ctx context.Context, req *peer.Request) (any, error) {
		switch req.Method {
		case MethodPrompt, MethodCancel, MethodCloseSession:
			return turns.watch(s, req.Seq).serve(ctx, req)
		}
		return s.serve(ctx, req)
	}
}

// Handler returns a handler that serves the client's side of a connection.
func (s Client) Handler() peer.Handler { return s.serve }

func serveRequest[C, P, R any](ctx context.Context, req *peer.Request, conn C, serve func(context.Context, C, P) (R, error)) (any, error) {
	if serve == nil || req.ID.IsZero() {
		return nil, peer.MethodNotFound(req.Method)
	}
	params, err := paramsOf[P](req.Params)
	if err != nil {
		return nil, peer.InvalidParams(err)
	}
	result, err := serve(ctx, conn, params)
	if err != nil {
		return nil, err
	}
	if result, err = complete(result); err != nil {
		return nil, fmt.Errorf("the result of %s breaks the schema: %w", req.Method, err)
	}
	return &result, nil
}

func serveNotification[C, P any](ctx context.Context, req *peer.Request, conn C, serve func(context.Context, C, P) error) error {
	if serve == nil || !req.ID.IsZero() {
		return peer.MethodNotFound(req.Method)
	}
	params, err := paramsOf[P](req.Params)
	if err != nil {
		return peer.InvalidParams(err)
	}
	return serve(ctx, conn, params)
}

func serveExtension(ctx context.Context, req *peer.Request, serve peer.Handler) (any, error) {
	if serve == nil || !strings.HasPrefix(req.Method, "_") {
		return nil, peer.MethodNotFound(req.Method)
	}
	return serve(ctx, req)
}

func call[R, P any](ctx context.Context, conn *peer.Conn, method string, params P) (R, error) {
	var none R
	params, err := completeParams(method, params)
	if err != nil {
		return none, err
	}
	var into any = new(reply[R])
	if err := conn.Call(ctx, method, params, &into); err != nil {
		return none, err
	}
	result, err := resultOf[R](into)
	if err != nil {
		return none, fmt.Errorf("%s: the result breaks the schema: %w", method, err)
	}
	return result, nil
}

func notify[P any](ctx context.Context, conn *peer.Conn, method string, params P) error {
	params, err := completeParams(method, params)
	if err != nil {
		return err
	}
	return conn.Notify(ctx, method, params)
}

func completeParams[P any](method string, params P) (P, error) {
	params, err := complete(params)
	if err != nil {
		err = fmt.Errorf("%s: the params break the schema: %w", method, err)
	}
	return params, err
}
