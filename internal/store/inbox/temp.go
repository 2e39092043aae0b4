package inbox

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"syscall"

	"reanchor/internal/store"
)

// Make makes the inbox of a launch. It is empty if there can be none.
func Make(launch string) Inbox { return Inbox(makePrivate(inboxName(launch))) }

// Of is the inbox that Make made, for the host, whose environment does not name it.
func Of(launch string) Inbox { return Inbox(ownDir(inboxName(launch))) }

// Scratch makes a session's directory for throwaway files, and gives nothing if it cannot.
func Scratch(session string) string { return makePrivate(scratchName(session)) }

// RemoveEmptyScratch removes a session's scratch directory if nothing was left in it.
func RemoveEmptyScratch(session string) { _ = syscall.Rmdir(ownDir(scratchName(session))) }

func inboxName(launch string) string { return store.InboxPrefix + launch }

func scratchName(session string) string {
	return fmt.Sprintf("%s%08x", store.ScratchPrefix, crc32.ChecksumIEEE([]byte(session)))
}

func makePrivate(name string) string {
	_ = os.Mkdir(filepath.Join(os.TempDir(), name), 0o700) // It may be there already.
	return ownDir(name)
}

// ownDir gives the path only of a real directory of ours: the temporary directory is shared.
func ownDir(name string) string {
	path, _ := filepath.Abs(filepath.Join(os.TempDir(), name))
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 {
		return ""
	}
	return path
}
