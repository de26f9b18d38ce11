// Package mask hides secrets, and the home folder's path, wherever a command or
// its output is stored or shown. Masking twice is the same as masking once.
package mask

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Hidden stands in place of a secret.
const Hidden = "***"

const (
	secretName = `[\w.-]*(?i:token|key|secret|passw|pwd|passphrase|credential|authorization|cookie)[\w.-]*`
	// tokenPrefix begins a JWT, or a token of GitHub, GitLab, OpenAI, Anthropic,
	// Stripe, Slack, Hugging Face, npm, PyPI, Google or AWS.
	tokenPrefix = `(?:eyJ|gh[opsur]_|github_pat_|glpat-|sk-[\w-]{12}|[rs]k_(?:live|test)_|xox[a-z]-|` +
		`(?:hf|npm)_[[:alnum:]]{16}|pypi-AgE|AIza|A[KS]IA)`
	pathElement = `[/\\]+[\w.@+-]+`
)

var (
	assignment = regexp.MustCompile(`(?s)^((?:[\w./~-]*(?:;|&&|\|+)|\$?\(|['"])?([A-Za-z_][\w.-]*)=)(.+)`) // as in x&&K=V too
	joined     = regexp.MustCompile(`(?s)^(--?[\w.-]+)=(.+)`)
	// toolchain matches the variables that bear on a result, which its reader needs
	// to see. Go's have no underscore, unlike GOOGLE_CLOUD_PROJECT.
	toolchain = regexp.MustCompile(`^(?:GO[A-Z0-9]+|CGO_\w+|CC|CXX|PYTHON[A-Z]+|NODE_(?:OPTIONS|ENV)|RUSTFLAGS|CARGO_INSTALL_ROOT)$`)
	secret    = regexp.MustCompile(`^(?:` + secretName + `|GOAUTH|-e[A-Z]\w*)$`) // the last is docker's -eK=V
	header    = regexp.MustCompile(`(?s)^(([\w-]+):( *))(.+)`)
	shellFlag = regexp.MustCompile(`^-[a-z]*c$`)
	shellWord = regexp.MustCompile(`(?s)(?:[^\s'"\\]|\\.|'[^']*'?|"(?:[^"\\]|\\.)*"?)+`)

	// The first group of each is a secret, in any text.
	embedded = []*regexp.Regexp{
		regexp.MustCompile(`://([^\s/]+|[^\s/:]+:\d*[^\s\d/@][^\s@]*)@`),
		regexp.MustCompile(`\b` + secretName + `=([^\s&"']+)`),
		regexp.MustCompile(`"` + secretName + `"\s*:\s*"([^"]+)"`),
		regexp.MustCompile(`\bBearer +([^\s"']+)`),
		regexp.MustCompile(`\w:([^\s:]+)@(?:tcp|unix)\(`), // a MySQL address, which has no scheme
		regexp.MustCompile(`(?:^|[^\w-]|\\[nt])(` + tokenPrefix + `[\w-]{12,}(?:\.[\w-]+)*)`),
	}

	// absolutePath has what comes before a path, and then as much of its end as is kept.
	absolutePath = regexp.MustCompile(`(^|[\s"'(=[]|file://|\\[nt])(?:[A-Z]:\\+|/)[\w.@+-]+(?:` + pathElement + `)*?` +
		`((?:` + pathElement + `){1,2}[/\\]*(?:$|[^/\\\w.@+-]))`)
)

// Command returns the words of a command without the values of K=V (but for a
// toolchain's own, such as GOGC), those of flags named like token, key, secret or
// password, credentials in URLs, and tokens that are known by their prefix. The
// home folder is written as ~.
//
// The command may be acp-bench's own, whose flags hold further commands.
func Command(words []string) []string { return new(masker).command(words) }

// Line is [Command] for a command that is one string, as a shell would read it.
func Line(command string) string { return new(masker).line(command) }

// Text masks what was said by or about a command: an error, or its stderr. It
// hides whatever is plainly a secret, and repeats of what [Command] hides or of an
// inherited variable that is named like a secret.
func Text(text string, command ...string) string {
	const shortest = 6 // hiding every "1" or "true" would only garble the text
	var m masker
	m.command(command)
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		if strings.Contains(text, value) && name != "PWD" && name != "OLDPWD" && secret.MatchString(name) {
			m.hide(value)
		}
	}
	slices.SortFunc(m.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, s := range m.secrets {
		if quoted := strconv.Quote(s); len(s) >= shortest {
			text = strings.NewReplacer(s, Hidden, quoted[1:len(quoted)-1], Hidden).Replace(text)
		}
	}
	return m.text(text)
}

// Stored is [Text] for what is kept in a run, which may be published. It also cuts
// each absolute path down to its file and at most one folder.
func Stored(text string, command ...string) string {
	return absolutePath.ReplaceAllString(Text(text, command...), "$1…$2")
}

// A masker remembers what it has hidden.
type masker struct{ secrets []string }

func (m *masker) hide(value string) string {
	m.secrets = append(m.secrets, value, strings.TrimRight(value, ";&|)")) // as a shell would pass it on
	return Hidden
}

func (m *masker) command(words []string) []string {
	masked, mask := slices.Clone(words), m.word
	if len(words) > 0 && words[0] == "acp-bench" {
		mask = m.ownWord
	}
	for i, word := range words {
		flag := ""
		if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "--") {
			flag = words[i-1]
		}
		if parts := joined.FindStringSubmatch(word); parts != nil && !secret.MatchString(flag) {
			masked[i] = parts[1] + "=" + mask(parts[1], parts[2])
		} else {
			masked[i] = mask(flag, word)
		}
	}
	return masked
}

// ownWord masks an argument of acp-bench, where K=V is as often a name and a
// command, a revision or a weight.
func (m *masker) ownWord(flag, word string) string {
	name, command, named := strings.Cut(word, "=")
	switch {
	case flag == "--mix", flag == "--rev":
		return word
	case named && !strings.Contains(name, " ") && slices.Contains([]string{"--subject", "--reference", "--program"}, flag):
		return name + "=" + m.line(command)
	case strings.HasSuffix(flag, "-env"):
		return m.word(flag, word)
	case strings.HasSuffix(flag, "cmd"), flag == "--setup", strings.Contains(word, " "):
		return m.line(word)
	}
	return m.word(flag, word)
}

// word masks one argument. Flag is the one before it, if it may be that flag's value.
func (m *masker) word(flag, word string) string {
	if secret.MatchString(flag) {
		return m.hide(word)
	}
	if shellFlag.MatchString(flag) && strings.Contains(word, " ") {
		return m.line(word)
	}
	if parts := header.FindStringSubmatch(word); parts != nil {
		if flag == "-H" || strings.HasPrefix(flag, "--header") || parts[3] != "" && secret.MatchString(parts[2]) {
			return parts[1] + m.hide(parts[4])
		}
	}
	if parts := assignment.FindStringSubmatch(word); parts != nil && (!toolchain.MatchString(parts[2]) || secret.MatchString(parts[2])) {
		return parts[1] + m.hide(parts[3])
	}
	if strings.Contains(word, " ") && !strings.HasPrefix(word, "{") {
		if inner := shellWord.FindAllString(word, -1); len(inner) > 1 {
			word = m.line(word) // a command for ssh or npx, say
		}
	}
	return m.text(word)
}

// line keeps the spelling of the words that hide nothing.
func (m *masker) line(command string) string {
	var words []string
	for _, spelled := range shellWord.FindAllString(command, -1) {
		if split, err := shellquote.Split(spelled); err == nil && len(split) == 1 && !strings.Contains(spelled, `:\`) {
			spelled = split[0]
		}
		words = append(words, spelled)
	}
	masked, i := m.command(words), -1
	return shellWord.ReplaceAllStringFunc(command, func(spelled string) string {
		switch i++; {
		case masked[i] == words[i]:
			return spelled
		case spelled == words[i]:
			return masked[i]
		}
		return "'" + strings.ReplaceAll(masked[i], "'", `'\''`) + "'"
	})
}

func (m *masker) text(text string) string {
	for _, pattern := range embedded {
		for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
			text = text[:at[2]] + m.hide(text[at[2]:at[3]]) + text[at[3]:]
		}
	}
	return Home(text)
}

// Home writes the home folder as ~, and hides nothing else.
func Home(text string) string {
	home, _ := os.UserHomeDir() // with none, there is none to hide
	if home = strings.TrimRight(home, `/\`); home == "" || !strings.Contains(text, home) {
		return text
	}
	// /home/ann is not the start of /home/anna, nor /root the end of /mnt/root.
	within := regexp.MustCompile(`(^|[^\w.~-]|\\[nt]|(?:^|\s)-\w)` + regexp.QuoteMeta(home) + `($|[^\w.-]|\.$|\.\s)`)
	return within.ReplaceAllString(within.ReplaceAllString(text, "$1~$2"), "$1~$2") // neighbours share a separator
}
