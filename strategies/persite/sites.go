package persite

import "github.com/acp-bench/acp-bench/acp"

// This file has a site for every open field of every result. A test fails if
// the protocol gains one that is not here, or that lies deeper than is stated.

// ofPointer reports whether result points to a known type. The match is exact:
// a struct that embeds a known type may add anything to it.
func (s *sites) ofPointer(result any) bool {
	switch r := result.(type) {
	case *acp.InitializeResponse:
		s.depth = 12
		s.agentCapabilities(r.AgentCapabilities)
		unions(s, r.AuthMethods)
		if r.AgentInfo != nil {
			s.meta(r.AgentInfo.Meta)
		}
		s.meta(r.Meta)
	case *acp.AuthenticateResponse:
		s.meta(r.Meta)
	case *acp.AuthStatusResponse:
		s.depth = 4
		for i := range r.Accounts {
			s.meta(r.Accounts[i].Meta)
		}
		s.meta(r.Meta)
	case *acp.LogoutResponse:
		s.meta(r.Meta)
	case *acp.NewSessionResponse:
		s.depth = 6
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case *acp.LoadSessionResponse:
		s.depth = 6
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case *acp.ResumeSessionResponse:
		s.depth = 6
		s.modes(r.Modes)
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case *acp.ListSessionsResponse:
		s.depth = 4
		for i := range r.Sessions {
			s.meta(r.Sessions[i].Meta)
		}
		s.meta(r.Meta)
	case *acp.DeleteSessionResponse:
		s.meta(r.Meta)
	case *acp.CloseSessionResponse:
		s.meta(r.Meta)
	case *acp.SetSessionTitleResponse:
		s.meta(r.Meta)
	case *acp.SetSessionModeResponse:
		s.meta(r.Meta)
	case *acp.SetSessionConfigOptionResponse:
		s.depth = 3
		unions(s, r.ConfigOptions)
		s.meta(r.Meta)
	case *acp.PromptResponse:
		s.meta(r.Meta)
	case *acp.ReadTextFileResponse:
		s.meta(r.Meta)
	case *acp.WriteTextFileResponse:
		s.meta(r.Meta)
	case *acp.RequestPermissionResponse:
		s.union(r.Outcome)
		s.meta(r.Meta)
	case *acp.CreateTerminalResponse:
		s.meta(r.Meta)
	case *acp.TerminalOutputResponse:
		s.depth = 4
		if r.ExitStatus != nil {
			s.meta(r.ExitStatus.Meta)
		}
		s.meta(r.Meta)
	case *acp.ReleaseTerminalResponse:
		s.meta(r.Meta)
	case *acp.WaitForTerminalExitResponse:
		s.meta(r.Meta)
	case *acp.KillTerminalResponse:
		s.meta(r.Meta)
	case *acp.CreateElicitationResponse:
		s.depth = 4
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
		if c.Auth.Status != nil {
			s.meta(c.Auth.Status.Meta)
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
	if c.Title != nil {
		s.meta(c.Title.Meta)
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

// ofValue is ofPointer for a known type itself.
func (s *sites) ofValue(result any) bool {
	switch r := result.(type) {
	case acp.InitializeResponse:
		return s.ofPointer(&r)
	case acp.AuthenticateResponse:
		return s.ofPointer(&r)
	case acp.AuthStatusResponse:
		return s.ofPointer(&r)
	case acp.LogoutResponse:
		return s.ofPointer(&r)
	case acp.NewSessionResponse:
		return s.ofPointer(&r)
	case acp.LoadSessionResponse:
		return s.ofPointer(&r)
	case acp.ResumeSessionResponse:
		return s.ofPointer(&r)
	case acp.ListSessionsResponse:
		return s.ofPointer(&r)
	case acp.DeleteSessionResponse:
		return s.ofPointer(&r)
	case acp.CloseSessionResponse:
		return s.ofPointer(&r)
	case acp.SetSessionTitleResponse:
		return s.ofPointer(&r)
	case acp.SetSessionModeResponse:
		return s.ofPointer(&r)
	case acp.SetSessionConfigOptionResponse:
		return s.ofPointer(&r)
	case acp.PromptResponse:
		return s.ofPointer(&r)
	case acp.ReadTextFileResponse:
		return s.ofPointer(&r)
	case acp.WriteTextFileResponse:
		return s.ofPointer(&r)
	case acp.RequestPermissionResponse:
		return s.ofPointer(&r)
	case acp.CreateTerminalResponse:
		return s.ofPointer(&r)
	case acp.TerminalOutputResponse:
		return s.ofPointer(&r)
	case acp.ReleaseTerminalResponse:
		return s.ofPointer(&r)
	case acp.WaitForTerminalExitResponse:
		return s.ofPointer(&r)
	case acp.KillTerminalResponse:
		return s.ofPointer(&r)
	case acp.CreateElicitationResponse:
		return s.ofPointer(&r)
	}
	return false
}
