package uses

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"remedy/providers/system/tool"
)

// askAtTerminal is ask for sudo, which under requiretty answers nothing without a terminal.
func askAtTerminal(ctx context.Context, args ...string) (string, error) {
	master, terminal, err := openTerminal()
	if err != nil {
		return ask(ctx, args...)
	}
	defer master.Close()
	defer terminal.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, tool.Find(args[0]), args[1:]...)
	cmd.Env, cmd.Stdin, cmd.SysProcAttr = []string{"LC_ALL=C"}, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	out, err := cmd.Output()
	return string(out), err
}

func openTerminal() (master, terminal *os.File, err error) {
	master, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	fd := int(master.Fd())
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	// Programs break their lines at the terminal's width.
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0),
		unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 60000}))
	if err == nil {
		terminal, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, master.Close())
	}
	return master, terminal, nil
}
