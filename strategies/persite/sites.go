package persite

import "github.com/acp-bench/acp-bench/acp"

// sites collects the open parts of a result. A test fails if the protocol gains
// one that is not listed here.
type sites []any

func (s *sites) meta(m map[string]any) {
	if len(m) > 0 {
		*s = append(*s, m)
	}
}

// A union is an interface, so its variant is not known, and is encoded whole.
func (s *sites) union(u any) {
	if u != nil {
		*s = append(*s, u)
	}
}

func unions[U any](s *sites, list []U) {
	for _, u := range list {
		s.union(u)
	}
}

// ofValue reports whether result is of a known type. The match is exact: a
// struct that embeds a known type may add anything to it.
func (s *sites) ofValue(result any) bool {
	switch r := result.(type) {
	case acp.InitializeResponse:
		s.agentCapabilities(r.AgentCapabilities)
		unions(s, r.AuthMethods)
		if r.AgentInfo != nil {
			s.meta(r.AgentInfo.Meta)
		}
		s.meta(r.Meta)
	case acp.AuthenticateResponse:
		s.meta(r.Meta)
	case acp.LogoutResponse:
		s.meta(r.Meta)
	case acp.NewSessionResponse:
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case acp.LoadSessionResponse:
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case acp.ResumeSessionResponse:
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case acp.ListSessionsResponse:
		for i := range r.Sessions {
			s.meta(r.Sessions[i].Meta)
		}
		s.meta(r.Meta)
	case acp.DeleteSessionResponse:
		s.meta(r.Meta)
	case acp.CloseSessionResponse:
		s.meta(r.Meta)
	case acp.SetSessionModeResponse:
		s.meta(r.Meta)
	case acp.SetSessionConfigOptionResponse:
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case acp.PromptResponse:
		s.meta(r.Meta)
	case acp.ReadTextFileResponse:
		s.meta(r.Meta)
	case acp.WriteTextFileResponse:
		s.meta(r.Meta)
	case acp.RequestPermissionResponse:
		s.union(r.Outcome)
		s.meta(r.Meta)
	case acp.CreateTerminalResponse:
		s.meta(r.Meta)
	case acp.TerminalOutputResponse:
		if r.ExitStatus != nil {
			s.meta(r.ExitStatus.Meta)
		}
		s.meta(r.Meta)
	case acp.ReleaseTerminalResponse:
		s.meta(r.Meta)
	case acp.WaitForTerminalExitResponse:
		s.meta(r.Meta)
	case acp.KillTerminalResponse:
		s.meta(r.Meta)
	case acp.CreateElicitationResponse:
		for _, value := range r.Content {
			s.union(value)
		}
		s.meta(r.Meta)
	default:
		return false
	}
	return true
}

func (s *sites) modes(m *acp.SessionModeState) {
	if m == nil {
		return
	}
	for i := range m.AvailableModes {
		s.meta(m.AvailableModes[i].Meta)
	}
	s.meta(m.Meta)
}

func (s *sites) agentCapabilities(c *acp.AgentCapabilities) {
	if c == nil {
		return
	}
	if c.PromptCapabilities != nil {
		s.meta(c.PromptCapabilities.Meta)
	}
	if c.MCPCapabilities != nil {
		s.meta(c.MCPCapabilities.Meta)
	}
	if c.Auth != nil {
		s.meta(c.Auth.Meta)
		if c.Auth.Logout != nil {
			s.meta(c.Auth.Logout.Meta)
		}
	}
	s.sessionCapabilities(c.SessionCapabilities)
	s.meta(c.Meta)
}

func (s *sites) sessionCapabilities(c *acp.SessionCapabilities) {
	if c == nil {
		return
	}
	if c.List != nil {
		s.meta(c.List.Meta)
	}
	if c.Delete != nil {
		s.meta(c.Delete.Meta)
	}
	if c.AdditionalDirectories != nil {
		s.meta(c.AdditionalDirectories.Meta)
	}
	if c.Resume != nil {
		s.meta(c.Resume.Meta)
	}
	if c.Close != nil {
		s.meta(c.Close.Meta)
	}
	if c.SystemPrompt != nil {
		s.meta(c.SystemPrompt.Meta)
		if c.SystemPrompt.Mode != nil {
			s.meta(c.SystemPrompt.Mode.Meta)
			if c.SystemPrompt.Mode.Override != nil {
				s.meta(c.SystemPrompt.Mode.Override.Meta)
			}
		}
	}
	s.meta(c.Meta)
}

// ofPointer is ofValue for a pointer to a known type.
func (s *sites) ofPointer(result any) bool {
	switch r := result.(type) {
	case *acp.InitializeResponse:
		return r == nil || s.ofValue(*r)
	case *acp.AuthenticateResponse:
		return r == nil || s.ofValue(*r)
	case *acp.LogoutResponse:
		return r == nil || s.ofValue(*r)
	case *acp.NewSessionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.LoadSessionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.ResumeSessionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.ListSessionsResponse:
		return r == nil || s.ofValue(*r)
	case *acp.DeleteSessionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.CloseSessionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.SetSessionModeResponse:
		return r == nil || s.ofValue(*r)
	case *acp.SetSessionConfigOptionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.PromptResponse:
		return r == nil || s.ofValue(*r)
	case *acp.ReadTextFileResponse:
		return r == nil || s.ofValue(*r)
	case *acp.WriteTextFileResponse:
		return r == nil || s.ofValue(*r)
	case *acp.RequestPermissionResponse:
		return r == nil || s.ofValue(*r)
	case *acp.CreateTerminalResponse:
		return r == nil || s.ofValue(*r)
	case *acp.TerminalOutputResponse:
		return r == nil || s.ofValue(*r)
	case *acp.ReleaseTerminalResponse:
		return r == nil || s.ofValue(*r)
	case *acp.WaitForTerminalExitResponse:
		return r == nil || s.ofValue(*r)
	case *acp.KillTerminalResponse:
		return r == nil || s.ofValue(*r)
	case *acp.CreateElicitationResponse:
		return r == nil || s.ofValue(*r)
	}
	return false
}
