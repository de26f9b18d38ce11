// Package agent is a small real ACP agent, which echoes what it is prompted
// with. It reads no local file and runs no command: files come from the client.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/peer"
)

const (
	maxSessions  = 100_000 // open on one connection
	codeNotFound = -32002  // ACP's "Resource not found"
)

// New returns the agent for one connection.
func New() peer.Handler {
	a := &agent{sessions: map[acp.SessionID]bool{}}
	return acp.Agent{
		Initialize:   a.initialize,
		Authenticate: authenticate,
		NewSession:   a.newSession,
		CloseSession: a.closeSession,
		Prompt:       a.prompt,
	}.Handler()
}

type agent struct {
	clientReads atomic.Bool // it serves fs/read_text_file

	mu       sync.Mutex
	sessions map[acp.SessionID]bool
}

// initialize answers with its own version whichever is asked for, and leaves it
// to the client to give up.
func (a *agent) initialize(_ context.Context, _ acp.ClientConn, p acp.InitializeRequest) (acp.InitializeResponse, error) {
	c := p.ClientCapabilities
	a.clientReads.Store(c != nil && c.FS != nil && c.FS.ReadTextFile != nil && *c.FS.ReadTextFile)
	return acp.InitializeResponse{
		ProtocolVersion: acp.Version,
		AgentInfo:       &acp.Implementation{Name: "acp-bench", Title: new("acp-bench echo agent"), Version: host.Version()},
		AuthMethods:     []acp.AuthMethod{},
		AgentCapabilities: &acp.AgentCapabilities{
			PromptCapabilities:  &acp.PromptCapabilities{Image: new(true), Audio: new(true), EmbeddedContext: new(true)},
			SessionCapabilities: &acp.SessionCapabilities{Close: &acp.SessionCloseCapabilities{}},
		},
	}, nil
}

// authenticate has nothing to protect, and lets through the clients that call it
// regardless.
func authenticate(context.Context, acp.ClientConn, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, nil
}

func (a *agent) newSession(context.Context, acp.ClientConn, acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.sessions) >= maxSessions {
		return acp.NewSessionResponse{}, fmt.Errorf("the limit of %d open sessions is reached; close some with session/close", maxSessions)
	}
	id := acp.SessionID("sess_" + rand.Text())
	a.sessions[id] = true
	return acp.NewSessionResponse{SessionID: id}, nil
}

func (a *agent) closeSession(_ context.Context, _ acp.ClientConn, p acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	err := a.find(p.SessionID)
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.sessions, p.SessionID)
	return acp.CloseSessionResponse{}, err
}

func (a *agent) find(id acp.SessionID) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.sessions[id] {
		return &peer.Error{Code: codeNotFound, Message: fmt.Sprintf("no session %.100q; open one with session/new", id)}
	}
	return nil
}
