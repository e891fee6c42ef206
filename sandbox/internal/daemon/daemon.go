// Package daemon is the process that holds a sandbox together, and how it is started and stopped.
package daemon

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/site"
)

// Command is the argument that makes this program call [Serve].
const Command = "daemon"

// AzureCLI is the name under which this program hands out the deployer's token.
const AzureCLI = "az"

// Faults is everything that is to go wrong.
type Faults struct {
	Calls  []*cloud.Fault `json:"calls"`
	Outage cloud.Outage   `json:"outage"`
	Pace   cloud.Pace     `json:"pace"`
	// Corrupt matches the downloads to damage.
	Corrupt *regexp.Regexp `json:"corrupt"`
	// LimitedPulls matches the images whose registry has had enough of this address.
	LimitedPulls *regexp.Regexp `json:"limitedPulls"`
	// Lucky spares a caller what strikes only now and then on Azure, and always here.
	Lucky bool `json:"lucky"`
}

// Status is the answer to GET /status.
type Status struct {
	// LinkLocalPackets should be 0: nothing may be aimed at Azure's metadata address.
	LinkLocalPackets int `json:"linkLocalPackets"`
	// Calls are those to Resource Manager, by the first word of their User-Agent.
	Calls map[string]cloud.Calls `json:"calls"`
}

// machines is the half of the daemon that a sandbox without machines lacks.
type machines interface {
	PID(machineID string) (int, error)
	LinkLocalPackets() (int, error)
	SetFaults(corrupt *regexp.Regexp, lucky bool)
	LimitPulls(images *regexp.Regexp)
	ServePush(w http.ResponseWriter, r *http.Request)
}

type daemon struct {
	cloud    *cloud.Cloud
	blobs    *cloud.Blobs
	machines machines
}

// Serve runs the sandbox until it is killed.
func Serve(ctx context.Context, h home.Home) error {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil))) // Pulumi's SDK sets one that discards.
	lock := flock.New(h.Path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	state, err := h.State()
	if err != nil {
		return err
	}
	d := &daemon{cloud: cloud.New()}
	authority, err := site.NewAuthority()
	if err != nil {
		return err
	}
	if state.HasMachines() {
		if d.machines, err = d.startMachines(ctx, h, state, authority); err != nil {
			return err
		}
	}
	if err := d.startProxy(ctx, h, authority); err != nil {
		return err
	}
	if d.blobs, err = startAzurite(ctx, h, state.Azurite, d.cloud); err != nil {
		return err
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "unix", h.Socket())
	if err != nil {
		return fmt.Errorf("%w; if the path is too long, set %s to a shorter one", err, home.Variable)
	}
	azure := d.azure(d.control())
	server := http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			azure.ServeHTTP(w, cloud.AsDeployer(r))
		}),
	}
	return server.Serve(socket)
}

// azure answers for Azure's hosts, and leaves the others to rest.
func (d *daemon) azure(rest http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host == cloud.ManagementHost:
			d.cloud.ServeManagement(w, r)
		case strings.HasSuffix(r.Host, cloud.BlobDomain):
			d.blobs.ServeHTTP(w, r)
		case r.Host == cloud.EntraHost:
			cloud.Entra{Cloud: d.cloud, Internet: d.blobs}.ServeHTTP(w, r)
		case strings.HasSuffix(r.Host, cloud.RegistryDomain):
			cloud.Registries{Cloud: d.cloud, Images: rest}.ServeHTTP(w, r)
		default:
			rest.ServeHTTP(w, r)
		}
	})
}

var errNoMachines = errors.New("this sandbox was started with --no-machines")

func (d *daemon) control() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := answer(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			_ = json.NewEncoder(w).Encode(body) // The caller may have gone.
		})
	}
	handle("GET "+home.ControlHost+"/status", func(*http.Request) (_ any, err error) {
		status := Status{Calls: d.cloud.Calls()}
		if d.machines != nil {
			status.LinkLocalPackets, err = d.machines.LinkLocalPackets()
		}
		return status, err
	})
	handle("GET "+home.ControlHost+"/machines/{name}/pid", func(r *http.Request) (any, error) {
		id, others := d.cloud.MachineID(r.PathValue("name"))
		switch {
		case d.machines == nil:
			return nil, errNoMachines
		case id == "":
			return nil, fmt.Errorf("no machine is named %q; there are %q", r.PathValue("name"), others)
		}
		return d.machines.PID(id)
	})
	handle("GET "+home.ControlHost+"/token", func(r *http.Request) (any, error) {
		age, _ := time.ParseDuration(r.URL.Query().Get("age")) // The Azure CLI gives none.
		token, err := d.cloud.DeployerToken(age)
		return map[string]string{"token": token}, err
	})
	handle("PUT "+home.ControlHost+"/faults", func(r *http.Request) (any, error) {
		var faults Faults
		if err := json.NewDecoder(r.Body).Decode(&faults); err != nil {
			return nil, err
		}
		if d.machines != nil {
			d.machines.SetFaults(faults.Corrupt, faults.Lucky)
			d.machines.LimitPulls(faults.LimitedPulls)
		} else if faults.Corrupt != nil || faults.LimitedPulls != nil || faults.Outage.Zone != "" {
			return nil, errNoMachines
		}
		d.cloud.Lucky.Store(faults.Lucky)
		return faults, d.cloud.SetFaults(faults.Calls, faults.Outage, faults.Pace)
	})
	handle("PUT "+home.ControlHost+"/images", func(r *http.Request) (any, error) {
		var version cloud.ImageVersion
		if err := json.NewDecoder(r.Body).Decode(&version); err != nil {
			return nil, err
		}
		return version, d.cloud.Publish(version)
	})
	handle("PUT "+home.ControlHost+"/terms", func(r *http.Request) (any, error) {
		var terms cloud.Terms
		err := json.NewDecoder(r.Body).Decode(&terms)
		if err == nil {
			d.cloud.SetTerms(terms)
		}
		return terms, err
	})
	if d.machines != nil {
		mux.HandleFunc(home.ControlHost+"/v2/", d.machines.ServePush)
	}
	return mux
}

var azuriteAddress = regexp.MustCompile(`listens on http://(\S+)`)

func startAzurite(ctx context.Context, h home.Home, script string, c *cloud.Cloud) (*cloud.Blobs, error) {
	const account = "sandbox"
	key := base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	command := exec.CommandContext(ctx, "node", script, "--blobHost", "127.0.0.1", "--blobPort", "0", "--location",
		h.Path("blobs"),
		"--silent", "--disableTelemetry", "--skipApiVersionCheck", "--blobKeepAliveTimeout", "600")
	command.Env, command.Stderr = append(os.Environ(), "AZURITE_ACCOUNTS="+account+":"+key), os.Stderr
	output, err := command.StdoutPipe()
	if err := errors.Join(err, os.MkdirAll(h.Path("blobs"), 0o700), command.Start()); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := azuriteAddress.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(os.Stderr, output) }() // It ends with Azurite.
			return cloud.NewBlobs(c, match[1], account, key)
		}
	}
	return nil, errors.New("azurite ended before it listened")
}
