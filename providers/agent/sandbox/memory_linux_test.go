package sandbox

import (
	"testing"
	"testing/fstest"

	"github.com/moby/sys/mountinfo"
)

func TestSpareMemory(t *testing.T) {
	v2 := mountinfo.Info{Root: "/", Mountpoint: "/cg", FSType: "cgroup2"}
	v1 := mountinfo.Info{Root: "/", Mountpoint: "/cg", FSType: "cgroup", VFSOptions: "rw,memory"}
	part := v1
	part.Root = "/docker/x"
	for name, tc := range map[string]struct {
		mount      mountinfo.Info
		membership string
		files      map[string]string
		want       int64
	}{
		"no limit": {v2, "0::/a", map[string]string{"a/memory.max": "max"}, 1 << 20},
		"a parent's limit, less all but the cache": {v2, "0::/a/b", map[string]string{
			"a/b/memory.max": "9000", "a/memory.max": "5000", "a/memory.current": "4000", "a/memory.stat": "shmem 7\nactive_file 100\ninactive_file 200",
		}, 1300},
		"the limit at which it is throttled": {v2, "0::/", map[string]string{"memory.max": "9000", "memory.high": "3000", "memory.current": "1000"}, 2000},
		"version 1": {v1, "5:cpu:/other\n4:memory:/a\n0::/", map[string]string{
			"memory.limit_in_bytes": "9223372036854771712", "a/memory.limit_in_bytes": "5000", "a/memory.usage_in_bytes": "4000",
			"a/memory.stat": "inactive_file 1\ntotal_inactive_file 500",
		}, 1500},
		"a container sees its own part": {part, "4:memory:/docker/x", map[string]string{"memory.limit_in_bytes": "5000", "memory.usage_in_bytes": "6000"}, 0},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemAvailable:   1024 kB\n")}, "proc/self/cgroup": {Data: []byte(tc.membership)}}
		for file, text := range tc.files {
			root["cg/"+file] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got, err := findMemory(root, []mountinfo.Info{tc.mount}).spare(); got != tc.want || err != nil {
			t.Errorf("%s: %d, %v; want %d", name, got, err, tc.want)
		}
	}
}
