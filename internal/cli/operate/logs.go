package operate

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

func journalOf(unit string) string {
	return "journalctl --no-pager --quiet --output=short-iso --lines=5000 --unit=" + unit
}

func podLogOf(name string) string {
	return `cat "$(ls -t /var/log/pods/kube-system_` + name + `-*/` + name + `/*.log | head -n 1)"`
}

// DefaultLog is that of fetching the agent, and of the tasks that it has run.
const DefaultLog = "setup"

// logs maps each log's name to the shell command that prints it.
var logs = map[string]string{
	DefaultLog:                 "cat $(ls -tr " + layout.LogDir + "/*.log || echo /var/log/cloud-init-output.log)",
	"agent":                    journalOf("lazuli-node"),
	"kubelet":                  journalOf("kubelet"),
	"containerd":               journalOf("containerd"),
	"kube-proxy":               podLogOf("kube-proxy"),
	"etcd":                     podLogOf("etcd"),
	"kube-apiserver":           podLogOf("kube-apiserver"),
	"kube-scheduler":           podLogOf("kube-scheduler"),
	"kube-controller-manager":  podLogOf("kube-controller-manager"),
	"cloud-controller-manager": podLogOf("cloud-controller-manager"),
}

// windowsLogs maps each log's name to its files.
var windowsLogs = map[string]string{
	DefaultLog:   layout.LogDir + "/*.log",
	"agent":      layout.ServiceLogDir + "/lazuli-node.log",
	"kubelet":    layout.ServiceLogDir + "/kubelet.log",
	"containerd": layout.ServiceLogDir + "/containerd.log",
	"kube-proxy": layout.ServiceLogDir + "/kube-proxy.log",
}

// LogNames lists the logs that a node may have.
func LogNames() []string { return slices.Sorted(maps.Keys(logs)) }

// Azure returns only the last 4 KB of a script's output. Packed, that holds several times as much.
const packingScript = `log=$(mktemp)
{ %s; } 2>&1 | tail -n %d >"$log"
size=$(wc -c <"$log") whole=true
while packed=$(tail -c "$size" "$log" | gzip -9 | base64 -w 0) && [ "${#packed}" -gt 3800 ]; do
	size=$((size * 3600 / ${#packed})) whole=false
done
rm "$log"
echo "packed:$whole:$packed"`

const windowsPackingScript = `$lines = Get-Item '%s' | Sort-Object LastWriteTime |
	Get-Content -Encoding UTF8 -Tail %[2]d | Select-Object -Last %[2]d
$log = [Text.Encoding]::UTF8.GetBytes($lines -join [char]10)
for ($size = $log.Length; ; $size = [int]($size * 3600 / $packed.Length)) {
	$buffer = New-Object IO.MemoryStream
	$zipper = New-Object IO.Compression.GZipStream $buffer, ([IO.Compression.CompressionMode]::Compress)
	$zipper.Write($log, $log.Length - $size, $size)
	$zipper.Close()
	$packed = [Convert]::ToBase64String($buffer.ToArray())
	if ($packed.Length -le 3800) { break }
}
[Console]::WriteLine("packed:$(($size -eq $log.Length).ToString().ToLower()):$packed")`

var packedPattern = regexp.MustCompile(`packed:(true|false):([A-Za-z0-9+/=]+)`)

// Log is the end of one.
type Log struct {
	Lines []string `json:"lines"`
	// Whole is false if fewer lines fitted than were asked for.
	Whole bool `json:"whole"`
}

// Log reads the last lines of one of [LogNames] on a node.
func (c Cluster) Log(ctx context.Context, node, name string, lines int) (Log, error) {
	machine, err := c.machine(ctx, node)
	if err != nil {
		return Log{}, err
	}
	if machine.Stopped {
		return Log{}, fmt.Errorf("the VM of %s is stopped; start it first", node)
	}
	script := fmt.Sprintf(packingScript, logs[name], lines)
	if machine.Windows {
		if windowsLogs[name] == "" {
			return Log{}, fmt.Errorf("%s runs Windows, whose logs are %s", node,
				strings.Join(slices.Sorted(maps.Keys(windowsLogs)), ", "))
		}
		script = fmt.Sprintf(windowsPackingScript, windowsLogs[name], lines)
	}
	output, err := c.fleet.RunScript(ctx, machine, script)
	if err != nil {
		return Log{}, err
	}
	return unpack(output)
}

func unpack(output string) (Log, error) {
	match := packedPattern.FindStringSubmatch(output)
	if match == nil {
		return Log{}, fmt.Errorf("the node sent no log: %s", output)
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(match[2])))
	if err != nil {
		return Log{}, err
	}
	content, err := io.ReadAll(reader)
	log := Log{Lines: []string{}, Whole: match[1] == "true"}
	for line := range strings.Lines(string(content)) {
		// A node may be hostile, and its escape codes must not reach a terminal.
		log.Lines = append(log.Lines, strings.Map(printable, line))
	}
	if !log.Whole && len(log.Lines) > 1 {
		log.Lines = log.Lines[1:]
	}
	return log, err
}

func printable(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return -1
	}
	return r
}
