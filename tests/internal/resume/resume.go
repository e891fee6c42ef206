// Package resume remembers which tests have passed, and on which code.
package resume

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Log lists the passes on the code that a checkout had when the log was opened.
type Log struct {
	checkout, path, code string
	earlier              []string
}

// Open reads the log at path, which Git must ignore. Unless goOn is set, it forgets the earlier passes.
func Open(ctx context.Context, checkout, path string, goOn bool) (Log, error) {
	code, err := fingerprint(ctx, checkout)
	if err != nil {
		return Log{}, err
	}
	log := Log{checkout: checkout, path: path, code: code}
	if !goOn {
		return log, os.RemoveAll(path)
	}
	content, err := readIfThere(path)
	log.earlier = strings.Split(string(content), "\n")
	return log, err
}

// HasPassed reports whether a test passed on this code before the log was opened.
func (l Log) HasPassed(test string) bool { return slices.Contains(l.earlier, l.code+" "+test) }

// Add records a pass. It leaves out one that an edit may have had a part in.
func (l Log) Add(ctx context.Context, test string) error {
	if code, err := fingerprint(ctx, l.checkout); err != nil || code != l.code {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, l.code, test)
	return errors.Join(err, file.Close())
}

// fingerprint covers every file that Git does not ignore, since tests read the docs and the stack files too.
func fingerprint(ctx context.Context, checkout string) (string, error) {
	listed, err := exec.CommandContext(ctx, "git", "-C", checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	if err != nil {
		return "", fmt.Errorf("list the files of %s: %w", checkout, err)
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(strings.FieldsFuncSeq(string(listed), func(r rune) bool { return r == 0 })) {
		content, err := readIfThere(filepath.Join(checkout, name))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(content))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

func readIfThere(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
