package e2e

import (
	"strings"
	"testing"

	"remedy/providers/lab"
)

// clerks insert rows without a pause, and note each that its database has committed.
const clerks = `
systemd-tmpfiles --create --prefix /run/mysqld --prefix /run/postgresql
systemctl --quiet enable --now postgresql mariadb
until pg_isready -q; do sleep 0.2; done
pg='runuser -u postgres -- env -C / psql -qAtc' maria='mariadb -NB mysql -e'
for client in pg maria; do
	${!client} 'create table orders (n int)'
	echo "exec ${!client} \"\$1\"" >/root/$client
	systemd-run --quiet --unit clerk-$client bash -c "for ((n = 1; ; n++)); do sh /root/$client \"insert into orders values (\$n)\" && echo \$n >>/root/$client.committed; sleep 0.2; done"
done
`

func TestDatabasesLoseNoRowToAFamilyThatIsTakenBack(t *testing.T) {
	t.Parallel()
	h := lab.Container(t, lab.Options{})
	h.Install(t, "mariadb-server", "postgresql")
	h.Run(t, publishDeb+`
		publish stable-security postgresql-17 'Fix CVE-2027-1001.'
		publish stable-security mariadb 'Fix CVE-2027-1002.' 'test ! -e usr/sbin/mariadbd || touch usr/share/breaks-the-shop'`+clerks)
	c := newController(t, h.HCL(lab.Deploy), securityUpdates, `
healthcheck "shop" {
  command = "test ! -e /usr/share/breaks-the-shop"
  timeout = "5s"
}`)
	const committed = "wc -l </root/pg.committed; wc -l </root/maria.committed"
	run := c.start(t, applyAtOnce()...)
	run.until(t, "the new versions run", func() bool { return len(run.events(t).ofKind("verifying")) > 0 })
	before := strings.Fields(h.Run(t, committed))
	wantFamilies(t, run.wait(t, 3), "database family_health_failed")
	if after := strings.Fields(h.Run(t, committed)); after[0] == before[0] || after[1] == before[1] {
		t.Errorf("a new server took no row: %s before, %s after", before, after)
	}
	lost := h.Run(t, `systemctl stop clerk-pg clerk-maria; systemctl restart 'postgresql@*-main' mariadb
		until pg_isready -q; do sleep 0.2; done
		for client in pg maria; do comm -23 <(sort /root/$client.committed) <(sh /root/$client 'select n from orders' | sort); done
		dpkg-query -W | grep lab1 || true; dpkg --audit`)
	if lost != "" {
		t.Errorf("rows that are lost, or packages that stayed:\n%s", lost)
	}
}
