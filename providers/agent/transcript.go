package agent

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"remedy/config/base/redact"
)

// sudoPrompt is how sudo is told to ask for the password. It is sent only on seeing this, so that
// it can never reach the agent instead.
const sudoPrompt = "[remedy:password]"

// transcript takes all that a host says outside the protocol: banners, shell noise, sudo, a crash.
// It answers sudo's first prompt, and keeps the end of the rest for error messages.
type transcript struct {
	password string
	// stdin delivers the process's input once it has started.
	stdin chan io.Writer
	// rejected is called at a second prompt, which is never answered.
	rejected func()

	mu             sync.Mutex
	output, errors []byte
	prompts        int
	// pastSudo stops the answering: a prompt after this point is not sudo's.
	pastSudo bool
}

// Write takes standard error.
func (t *transcript) Write(p []byte) (int, error) {
	t.add(&t.errors, p)
	return len(p), nil
}

func (t *transcript) addOutput(p []byte) { t.add(&t.output, p) }

func (t *transcript) add(text *[]byte, p []byte) {
	const keep = 32 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	from := max(0, len(*text)-len(sudoPrompt))
	*text = append(*text, p...)
	for !t.pastSudo && t.password != "" && bytes.Contains((*text)[from:], []byte(sudoPrompt)) {
		*text = bytes.Replace(*text, []byte(sudoPrompt), nil, 1)
		t.prompts++
		if t.prompts > 1 {
			t.rejected()
			continue
		}
		go func() { _, _ = io.WriteString(<-t.stdin, t.password+"\n") }()
	}
	if len(*text) > 2*keep {
		*text = bytes.Clone((*text)[len(*text)-keep:])
	}
}

// passSudo also forgets the output so far, which has turned out not to matter.
func (t *transcript) passSudo() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pastSudo, t.output = true, nil
}

func (t *transcript) progress() (prompts int, pastSudo bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.prompts, t.pastSudo
}

// lastWords is the end of the transcript on one printable line, or the reason for a crash.
func (t *transcript) lastWords() string {
	const lines = 2
	t.mu.Lock()
	text := redact.New([]string{t.password}).String(string(t.output) + "\n" + string(t.errors))
	t.mu.Unlock()
	var said []string
	for line := range strings.Lines(text) {
		line = strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
		if line != "" {
			said = append(said, fmt.Sprintf("%.200s", line))
		}
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			break
		}
	}
	return strings.Join(said[max(0, len(said)-lines):], "; ")
}
