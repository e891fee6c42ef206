package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cloud"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/daemon"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
	"github.com/lazuli-k8s/lazuli/sandbox/internal/plugin"
)

func control(ctx context.Context, h home.Home, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, home.ControlURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := h.Client().Do(request)
	if errors.Is(err, home.ErrNotRunning) {
		return nil, home.ErrNotRunning
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, errors.New(string(bytes.TrimSpace(answer)))
	}
	return answer, err
}

func statusCommand(h home.Home) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Print the sandbox's counters as JSON, or fail if it is not running",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			status, err := control(command.Context(), h, http.MethodGet, "/status", nil)
			if err == nil {
				_, err = command.OutOrStdout().Write(status)
			}
			return err
		},
	}
}

func armCommand(h home.Home) *cobra.Command {
	return &cobra.Command{
		Use:   "arm METHOD PATH [BODY]",
		Short: "Call Resource Manager behind Pulumi's back, and wait for the result",
		Args:  cobra.RangeArgs(2, 3),
		Long: "Call Resource Manager behind Pulumi's back, and wait for the result.\n\nPATH may leave out the " +
			"subscription and the API version.",
		Example: `  lazuli-sandbox arm GET /resources
  lazuli-sandbox arm POST /resourceGroups/lazuli-sandbox_nodes/providers/Microsoft.Compute/virtualMachines/sandbox-cp-1/restart`,
		RunE: func(command *cobra.Command, args []string) error {
			path := "/" + strings.TrimPrefix(args[1], "/")
			if !strings.HasPrefix(strings.ToLower(path), "/subscriptions/") {
				path = "/subscriptions/" + cloud.SubscriptionID + path
			}
			if !strings.Contains(path, "?") {
				path += "?api-version=2023-03-01"
			}
			var body map[string]any
			if len(args) == 3 {
				if err := json.Unmarshal([]byte(args[2]), &body); err != nil {
					return fmt.Errorf("BODY must be a JSON object: %w", err)
				}
			}
			result, _, err := plugin.NewManagement(h).Call(command.Context(), strings.ToUpper(args[0]), path, body)
			if err != nil || result == nil {
				return err
			}
			printer := json.NewEncoder(command.OutOrStdout())
			printer.SetIndent("", "  ")
			return printer.Encode(result)
		},
	}
}

func faultCommand(h home.Home) *cobra.Command {
	var calls, corrupt, hollow string
	var fault cloud.Fault
	var faults daemon.Faults
	command := &cobra.Command{
		Use:   "fault",
		Short: "Replace the faults in force; with no flag, clear them",
		Args:  cobra.NoArgs,
		Example: `  lazuli-sandbox fault --corrupt '/kubelet$'
  lazuli-sandbox fault --calls '^PUT .*/virtualMachines/' --status 429 --times 2`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if !slices.Contains([]string{"", "1", "2", "3"}, faults.Outage.Zone) {
				return fmt.Errorf("--cut-zone: %q: use 1, 2 or 3", faults.Outage.Zone)
			}
			if (calls == "") != (fault.Status == 0 && fault.Delay == 0 && !fault.HangUp) ||
				(fault.Status != 0 && (fault.Status < 400 || fault.Status > 599)) {
				return errors.New("give --calls together with --delay, --hang-up, or a --status from 400 to 599")
			}
			if calls != "" {
				faults.Calls = []*cloud.Fault{&fault}
				if fault.Pattern, err = regexp.Compile(calls); err != nil {
					return err
				}
			}
			if corrupt != "" {
				if faults.Corrupt, err = regexp.Compile(corrupt); err != nil {
					return err
				}
			}
			if hollow != "" {
				if faults.Pace.Hollow, err = regexp.Compile(hollow); err != nil {
					return err
				}
			}
			body, err := json.Marshal(faults)
			if err == nil {
				_, err = control(command.Context(), h, http.MethodPut, "/faults", body)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&corrupt, "corrupt", "", "damage the downloads whose HOST/PATH matches this pattern")
	flags.Func("limit-pulls", "answer 429 to pulls of the images whose HOST/REPOSITORY matches this pattern",
		func(pattern string) (err error) {
			faults.LimitedPulls, err = regexp.Compile(pattern)
			return err
		})
	flags.StringVar(&faults.Outage.Zone, "cut-zone", "", "cut this zone's machines off from the network")
	flags.BoolVar(&faults.Outage.Blobs, "no-blobs", false, "take the blob service away")
	flags.DurationVar(&faults.Outage.SignInAfter, "oidc-lifetime", 0,
		"refuse a provider's sign-ins once it has run this long, as if its OIDC token had expired")
	flags.BoolVar(&faults.Lucky, "lucky", false,
		"leave out what strikes only now and then on Azure, so that an earlier release can make its cluster")
	flags.Float64Var(&faults.Pace.Scale, "slow", 0,
		"make each creation take this multiple of the time that it is assumed to take on Azure")
	flags.StringVar(&hollow, "hollow", "", "boot no new instance of the scale sets whose names match this pattern")
	flags.StringVar(&calls, "calls", "", `spoil the Resource Manager calls whose "METHOD PATH" matches this pattern`)
	flags.IntVar(&fault.Status, "status", 0, "fail those calls with this HTTP status")
	flags.DurationVar(&fault.Delay, "delay", 0, "hold those calls this long")
	flags.BoolVar(&fault.HangUp, "hang-up", false, "break the connections of those calls")
	flags.IntVar(&fault.Times, "times", 0, "spoil only this many of them")
	return command
}

// actAsAzureCLI answers the one command with which Azure's SDKs sign in as a person.
func actAsAzureCLI(h home.Home, args []string) error {
	if !strings.HasPrefix(strings.Join(args, " "), "account get-access-token") {
		return errors.New("the sandbox's az has only account get-access-token; use lazuli-sandbox arm")
	}
	answer, err := control(context.Background(), h, http.MethodGet, "/token", nil)
	var granted struct{ Token string }
	if err := cmp.Or(err, json.Unmarshal(answer, &granted)); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"accessToken": granted.Token,
		"expires_on":  time.Now().Add(time.Hour).Unix(),
	})
}
