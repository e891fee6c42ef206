package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SecurityRule is a rule of the user's own in the security groups on the nodes' NICs.
type SecurityRule struct {
	// Priority is from 300 to 499, after Lazuli's rules and before those of Services, and unique. Required.
	Priority int `json:"priority"`
	// Nodes says which nodes the rule is for. Default: all.
	Nodes RuleNodes `json:"nodes"`
	// Direction is the connection's direction, as the nodes see it. Default: inbound.
	Direction RuleDirection `json:"direction"`
	// Access is what the rule does. Default: allow.
	Access RuleAccess `json:"access"`
	// Protocol is the IP protocol. Default: tcp.
	Protocol RuleProtocol `json:"protocol"`
	// Sources are CIDRs, one service tag such as Internet, or *. An inbound rule needs them. Default: *.
	Sources []string `json:"sources"`
	// Destinations are given as sources are. An outbound rule needs them. Default: *.
	Destinations []string `json:"destinations"`
	// Ports are the destination's ports, such as 443 or 30000-32767. Default: every port.
	Ports []string `json:"ports"`
}

type (
	// RuleNodes says which nodes a [SecurityRule] is for.
	RuleNodes string
	// RuleDirection is that of a connection, as the nodes see it.
	RuleDirection string
	// RuleAccess is what a [SecurityRule] does with a connection.
	RuleAccess string
	// RuleProtocol is an IP protocol.
	RuleProtocol string
)

// The choices of a [SecurityRule].
const (
	AllNodes          RuleNodes = "all"
	ControlPlaneNodes RuleNodes = "controlPlane"
	WorkerNodes       RuleNodes = "workers"

	Inbound  RuleDirection = "inbound"
	Outbound RuleDirection = "outbound"

	Allow RuleAccess = "allow"
	Deny  RuleAccess = "deny"

	TCP         RuleProtocol = "tcp"
	UDP         RuleProtocol = "udp"
	ICMP        RuleProtocol = "icmp"
	AnyProtocol RuleProtocol = "any"
)

func resolveSecurityRules(at place, rules map[string]SecurityRule) map[string]SecurityRule {
	taken := map[int]string{}
	return resolvedEach(at, rules, func(rule *SecurityRule, at place, name string) {
		checkName(at, name)
		at.key("priority").between(rule.Priority, 300, 499)
		if other, repeated := taken[rule.Priority]; repeated && rule.Priority != 0 {
			at.key("priority").refuse(strconv.Itoa(rule.Priority), "the rule "+other+" has this priority; use another")
		}
		taken[rule.Priority] = name
		choose(at.key("nodes"), &rule.Nodes, []RuleNodes{AllNodes, ControlPlaneNodes, WorkerNodes})
		choose(at.key("direction"), &rule.Direction, []RuleDirection{Inbound, Outbound})
		choose(at.key("access"), &rule.Access, []RuleAccess{Allow, Deny})
		choose(at.key("protocol"), &rule.Protocol, []RuleProtocol{TCP, UDP, ICMP, AnyProtocol})
		resolveRuleSide(at.key("sources"), &rule.Sources, rule.Direction == Inbound)
		resolveRuleSide(at.key("destinations"), &rule.Destinations, rule.Direction == Outbound)
		checkPorts(at.key("ports"), rule.Ports)
		if rule.Protocol == ICMP && len(rule.Ports) > 0 {
			at.key("ports").refuse(strings.Join(rule.Ports, ", "), "ICMP has no ports; remove them")
		}
	})
}

var serviceTagPattern = regexp.MustCompile(`^(\*|[A-Za-z][A-Za-z0-9.]*)$`)

func resolveRuleSide(at place, side *[]string, isFar bool) {
	switch {
	case len(*side) == 0 && isFar:
		at.refuse("", `list ranges, or give one service tag such as VirtualNetwork, or "*"`)
	case len(*side) == 0:
		*side = []string{"*"}
	case !slices.ContainsFunc(*side, serviceTagPattern.MatchString):
		checkSources(at, *side)
	case len(*side) > 1:
		at.refuse(strings.Join(*side, ", "), "Azure takes a service tag only by itself; give it a rule of its own")
	}
}

func checkPorts(at place, ports []string) {
	var earlier [][2]uint64
	for i, text := range ports {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(to, 10, 16)
		if firstErr != nil || lastErr != nil || first > last {
			at.index(i).refuse(text, "give a port or a range of them, such as 443 or 30000-32767")
			continue
		}
		if slices.ContainsFunc(earlier, func(other [2]uint64) bool { return first <= other[1] && other[0] <= last }) {
			at.index(i).refuse(text, "list each port once")
		}
		earlier = append(earlier, [2]uint64{first, last})
	}
}
