package host

import (
	"cmp"
	"strings"
)

// armCores names common cores by their implementer and part numbers, which is all
// that /proc/cpuinfo gives on arm64. The numbers are in the kernel's cputype.h.
var armCores = map[string]string{
	"0x41 0xd08": "Arm Cortex-A72",
	"0x41 0xd0b": "Arm Cortex-A76",
	"0x41 0xd0c": "Arm Neoverse N1",
	"0x41 0xd40": "Arm Neoverse V1",
	"0x41 0xd49": "Arm Neoverse N2",
	"0x41 0xd4f": "Arm Neoverse V2",
	"0x41 0xd84": "Arm Neoverse V3",
	"0x41 0xd8e": "Arm Neoverse N3",
	"0x6d 0xd49": "Microsoft Azure Cobalt 100",
	"0xc0 0xac3": "AmpereOne",
}

// modelIn returns the name of the last processor in the text of /proc/cpuinfo.
func modelIn(cpuinfo string) string {
	fields := map[string]string{}
	for line := range strings.Lines(cpuinfo) {
		key, value, _ := strings.Cut(line, ":")
		fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	maker, part := fields["CPU implementer"], fields["CPU part"]
	if maker == "" {
		return fields["model name"]
	}
	if maker == "0x61" {
		return "Apple silicon, part " + part
	}
	return cmp.Or(armCores[maker+" "+part], "arm64 implementer "+maker+", part "+part)
}
