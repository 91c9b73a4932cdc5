package server

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Go's names for platforms, by those of uname and of Actions' RUNNER_OS and RUNNER_ARCH.
var (
	systems = map[string]string{"linux": "linux", "darwin": "darwin", "macos": "darwin", "windows": "windows", "mingw64_nt": "windows", "msys_nt": "windows"}

	architectures = map[string]string{"x86_64": "amd64", "x64": "amd64", "aarch64": "arm64", "amd64": "amd64", "arm64": "arm64"}
)

// binaries offers the running program, and builds for other platforms that lie beside it as exitcheck-OS-ARCH.
type binaries struct {
	folder string
	own    *os.File // kept open, since an upgrade replaces the file before it restarts the server
}

// openBinaries always returns binaries that can be served and closed. The error says why they lack the running program.
func openBinaries(executable string) (b binaries, err error) {
	if executable == "" {
		if executable, err = os.Executable(); err != nil {
			return b, err
		}
	}
	b.folder = filepath.Dir(executable)
	b.own, err = os.Open(executable)
	return b, err
}

func (b binaries) close() { _ = b.own.Close() } // it was only read

func (b binaries) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Git Bash's uname puts a version in between: MINGW64_NT-10.0-20348-x86_64.
	parts := strings.Split(strings.ToLower(path.Base(r.URL.Path)), "-")
	system, architecture := systems[parts[0]], architectures[parts[len(parts)-1]]
	w.Header().Set("Cache-Control", "no-store") // or a proxy would keep the binary past an upgrade
	if system == "" || architecture == "" {
		http.Error(w, "Exitcheck is not built for that platform. Ask for /download/OS-ARCH, where OS is linux, darwin or windows, and ARCH is amd64 or arm64.", http.StatusNotFound)
		return
	}
	platform, file := system+"-"+architecture, b.own
	if platform != ownPlatform || file == nil {
		file, _ = os.Open(b.path(platform)) // Stat refuses a nil file
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		http.Error(w, fmt.Sprintf(noBinary, platform, cmp.Or(strings.Join(b.platforms(), ", "), "no platform"), system, architecture), http.StatusNotFound)
		return
	}
	name := "exitcheck"
	if system == "windows" {
		name += ".exe"
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(file, 0, info.Size()))
}

const ownPlatform = runtime.GOOS + "-" + runtime.GOARCH

const noBinary = `This Exitcheck server has no binary for %[1]s. It has one for %[2]s.
Build one in Exitcheck's source folder:

    CGO_ENABLED=0 GOOS=%[3]s GOARCH=%[4]s go build -o exitcheck-%[1]s ./cmd/app

To have the server offer it, its admin puts that file beside the server's own binary. No restart is needed.`

func (b binaries) path(platform string) string { return filepath.Join(b.folder, "exitcheck-"+platform) }

func (b binaries) platforms() (offered []string) {
	if b.own != nil {
		offered = append(offered, ownPlatform)
	}
	for _, system := range systems {
		for _, architecture := range architectures {
			if info, err := os.Stat(b.path(system + "-" + architecture)); err == nil && info.Mode().IsRegular() {
				offered = append(offered, system+"-"+architecture)
			}
		}
	}
	slices.Sort(offered)
	return slices.Compact(offered)
}
