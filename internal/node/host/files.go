// Package host changes the machine that the agent runs on. Every change is safe to repeat.
package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WriteFile replaces a file in one step, unless it already has that content.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	return writeFrom(path, bytes.NewReader(content), mode)
}

func writeFrom(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// The kubelet skips manifests whose names start with a dot.
	draft, err := os.CreateTemp(filepath.Dir(path), ".lazuli-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// CopyProgram installs a copy of the program at from.
func CopyProgram(from, to string) error {
	program, err := os.Open(from)
	if err != nil {
		return err
	}
	defer program.Close()
	return writeFrom(to, program, 0o755)
}

// Link points a symbolic link at target in one step.
func Link(target, link string) error {
	draft := link + ".new"
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.RemoveAll(draft)); err != nil {
		return err
	}
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	return os.Rename(draft, link)
}

// Exists reports whether path leads to anything.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// MapHost makes the hosts file at path give name this address and no other.
func MapHost(path, name, address string) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := slices.DeleteFunc(strings.Split(strings.TrimRight(string(content), "\n"), "\n"), func(line string) bool {
		return slices.Contains(strings.Fields(line), name)
	})
	return WriteFile(path, []byte(strings.Join(append(lines, address+" "+name), "\n")+"\n"), 0o644)
}

// Tail returns the last lines of text, within a number of bytes.
func Tail(text string, lines, size int) string {
	all := strings.Split(strings.TrimSpace(text), "\n")
	tail := strings.Join(all[max(0, len(all)-lines):], "\n")
	return strings.ToValidUTF8(tail[max(0, len(tail)-size):], "")
}

// Marks remembers which work is done. A mark is set only after its work, so an interrupted run repeats it.
type Marks struct{ Dir string }

// Has reports whether the named work was last done for this fingerprint.
func (m Marks) Has(name, fingerprint string) bool {
	done, err := os.ReadFile(filepath.Join(m.Dir, name))
	return err == nil && string(done) == fingerprint
}

// Forget has the named work done again.
func (m Marks) Forget(name string) error { return os.RemoveAll(filepath.Join(m.Dir, name)) }

// Once does the named work unless it was last done for this fingerprint.
func (m Marks) Once(name, fingerprint string, work func() error) error {
	if m.Has(name, fingerprint) {
		return nil
	}
	// Half-done work matches no fingerprint, not even the old one.
	if err := m.Forget(name); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return WriteFile(filepath.Join(m.Dir, name), []byte(fingerprint), 0o644)
}
