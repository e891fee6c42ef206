//go:build linux

package fabric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// render writes the router's nftables: IP forwarding, load balancers, security groups and NAT.
func (r *router) render(ports []world.Port) string {
	var chains strings.Builder
	chain := func(name, hook string, rules []string) {
		fmt.Fprintf(&chains, "chain %s {\n%s\n%s\n}\n", name, hook, strings.Join(rules, "\n"))
	}
	var spoofed, lost, inbound, outbound, mayLeave, egress []string
	for _, port := range ports {
		link := linkName(r.links[port.MachineID])
		if port.CutOff {
			spoofed, lost = append(spoofed, "iifname "+link+" drop"), append(lost, "oifname "+link+" drop")
		}
		if !port.Forwarding {
			own := r.addressesOf(port)
			spoofed = append(spoofed, "iifname "+link+" "+match("ip saddr !=", own)+"drop")
			lost = append(lost, "oifname "+link+" "+match("ip daddr !=", own)+"drop")
		}
		for i, group := range port.Inbound {
			chain(fmt.Sprint(link, "_in", i), "", securityRules(group))
			inbound = append(inbound, fmt.Sprintf("oifname %[1]s jump %[1]s_in%d", link, i))
		}
		for i, group := range port.Outbound {
			chain(fmt.Sprint(link, "_out", i), "", securityRules(group))
			outbound = append(outbound, fmt.Sprintf("iifname %[1]s jump %[1]s_out%d", link, i))
		}
		if port.Egress.IsValid() {
			// Only a NIC's own address is translated; a pod's gets nowhere.
			mayLeave = append(mayLeave,
				fmt.Sprintf("oifname uplink ip saddr %s ip daddr { %s, %s, %s } accept", port.Address, world.Services,
					world.Deployer, world.PublicRange))
			egress = append(egress, fmt.Sprintf("oifname uplink ip saddr %s snat to %s", port.Address, port.Egress))
		}
	}
	const established = "ct state established,related accept"
	chain("spoofed", "type filter hook prerouting priority raw;", spoofed)
	chain("balance", "type nat hook prerouting priority dstnat;", r.balancerRules())
	chain("probes", "type filter hook output priority filter;\n"+established, inbound)
	chain("traffic", "type filter hook forward priority filter;\n"+established,
		slices.Concat(outbound, inbound, mayLeave, []string{"oifname uplink drop"}))
	chain("lost", "type filter hook postrouting priority filter;", lost)
	chain("egress", "type nat hook postrouting priority srcnat;", egress)
	return "table ip fabric\ndelete table ip fabric\ntable ip fabric {\n" + chains.String() + "}\n"
}

// addressesOf lists those that a NIC carries without IP forwarding: its own, and the floating ones that it is a backend of.
func (r *router) addressesOf(port world.Port) []string {
	own := []string{port.Address.String()}
	for _, balancer := range r.network.Balancers {
		if balancer.Floating && slices.Contains(balancer.Backends, port.Address) {
			own = append(own, balancer.Frontend.Addr().String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(own)))
}

// balancerRules keep the caller's address, so a backend that is sent to itself hears nothing, as on Azure.
func (r *router) balancerRules() []string {
	var rules []string
	for _, balancer := range r.network.Balancers {
		if balancer.Floating {
			continue
		}
		// A public address is reached from the internet, even by a machine behind it.
		side := "!= "
		if balancer.Public {
			side = ""
		}
		var choices []string
		for i, backend := range r.healthy(balancer) {
			choices = append(choices, fmt.Sprintf("%d : %s . %d", i, backend, balancer.BackendPort))
		}
		verdict := "drop"
		if len(choices) > 0 {
			verdict = fmt.Sprintf("dnat ip to numgen random mod %d map { %s }", len(choices), strings.Join(choices, ", "))
		}
		rules = append(rules, fmt.Sprintf("iifname %suplink ip daddr %s %s dport %d %s", side, balancer.Frontend.Addr(),
			balancer.Protocol, balancer.Frontend.Port(), verdict))
	}
	return rules
}

func securityRules(group []world.Rule) []string {
	rules := make([]string, len(group))
	for i, rule := range group {
		protocols, verdict := strings.Fields(rule.Protocol), "drop"
		if rule.Protocol == "" && len(rule.FromPorts)+len(rule.ToPorts) > 0 {
			protocols = []string{"tcp", "udp"}
		}
		if rule.Allow {
			verdict = "return"
		}
		rules[i] = match("meta l4proto", protocols) + addresses("ip saddr", rule.From) + addresses("ip daddr", rule.To) +
			match("th sport", rule.FromPorts) + match("th dport", rule.ToPorts) + verdict
	}
	return rules
}

func addresses(field string, set world.Addresses) string {
	if set.Except {
		field += " !="
	}
	ranges := make([]string, len(set.Ranges))
	for i, prefix := range set.Ranges {
		ranges[i] = prefix.String()
	}
	return match(field, ranges)
}

func match(field string, members []string) string {
	if len(members) == 0 {
		return ""
	}
	return field + " { " + strings.Join(members, ", ") + " } "
}
