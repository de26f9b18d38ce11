// A subject on coder/acp-go-sdk, with the four methods as extension methods.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/coder/acp-go-sdk"
)

func main() {
	<-acp.NewAgentSideConnection(new(agent), os.Stdout, os.Stdin).Done()
}

type agent struct {
	acp.Agent // nil: of ACP's own methods, the driver calls only Initialize
	kept      sync.Map
}

func (*agent) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	return acp.InitializeResponse{ProtocolVersion: acp.ProtocolVersionNumber}, nil
}

func (a *agent) HandleExtensionMethod(_ context.Context, method string, params json.RawMessage) (any, error) {
	var p struct {
		Name, Key, Method string
		Value             json.RawMessage
	}
	if err := json.Unmarshal(params, &p); err != nil && params != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	switch method {
	case "_bench/hello":
		build, _ := debug.ReadBuildInfo()
		sdk := build.Deps[0]
		return object{"contract": 1, "name": sdk.Path, "version": sdk.Version, "cases": slices.Sorted(maps.Keys(cases))}, nil
	case "_bench/case":
		if act := cases[p.Name]; act != nil {
			return act()
		}
		return nil, acp.NewInvalidParams("no such case")
	case "_bench/load":
		value, err := decode(p.Method, p.Value)
		a.kept.Store(p.Key, value)
		return object{}, err
	case "_bench/get":
		value, _ := a.kept.Load(p.Key)
		return value, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

// decode returns data as the SDK's own type for a method's result.
func decode(method string, data []byte) (any, error) {
	result, typed := map[string]any{
		acp.AgentMethodInitialize:                new(acp.InitializeResponse),
		acp.AgentMethodAuthenticate:              new(acp.AuthenticateResponse),
		acp.AgentMethodLogout:                    new(acp.LogoutResponse),
		acp.AgentMethodSessionNew:                new(acp.NewSessionResponse),
		acp.AgentMethodSessionLoad:               new(acp.LoadSessionResponse),
		acp.AgentMethodSessionList:               new(acp.ListSessionsResponse),
		acp.AgentMethodSessionDelete:             new(acp.DeleteSessionResponse),
		acp.AgentMethodSessionResume:             new(acp.ResumeSessionResponse),
		acp.AgentMethodSessionClose:              new(acp.CloseSessionResponse),
		acp.AgentMethodSessionSetMode:            new(acp.SetSessionModeResponse),
		acp.AgentMethodSessionSetConfigOption:    new(acp.SetSessionConfigOptionResponse),
		acp.AgentMethodSessionPrompt:             new(acp.PromptResponse),
		acp.ClientMethodSessionRequestPermission: new(acp.RequestPermissionResponse),
		acp.ClientMethodElicitationCreate:        new(acp.CreateElicitationResponse),
		acp.ClientMethodFsReadTextFile:           new(acp.ReadTextFileResponse),
		acp.ClientMethodFsWriteTextFile:          new(acp.WriteTextFileResponse),
		acp.ClientMethodTerminalCreate:           new(acp.CreateTerminalResponse),
		acp.ClientMethodTerminalOutput:           new(acp.TerminalOutputResponse),
		acp.ClientMethodTerminalRelease:          new(acp.ReleaseTerminalResponse),
		acp.ClientMethodTerminalWaitForExit:      new(acp.WaitForTerminalExitResponse),
		acp.ClientMethodTerminalKill:             new(acp.KillTerminalResponse),
	}[method]
	if typed {
		return result, json.Unmarshal(data, result)
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err := d.Decode(&result)
	return withNumbers(result), err
}

// withNumbers makes integers int64 and other numbers float64, as the contract asks.
func withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		value, _ = v.Float64()
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case object:
		for key := range v {
			v[key] = withNumbers(v[key])
		}
	}
	return value
}
