# shellcheck shell=bash
# A container host: Docker with an overlay store, a bridge and a published port, and a user who may drive it.

settle() {
	systemctl --quiet enable --now docker
	mkdir -p /run/image/{bin,www,tmp}
	cp /usr/bin/busybox /run/image/bin
	# Inside an image, these are not the host's to harden.
	chmod 777 /run/image/tmp
	install -m 666 -o 4242 -g 4242 /dev/stdin /run/image/www/index.html <<<shop
	tar -C /run/image -c . | docker import - shop >/dev/null
	install -d -m 1777 /srv/shared
	docker run --detach --name shop --restart always --publish 8080:80 --volume /srv/shared:/shared shop busybox httpd -f -h /www >/dev/null
	person kim 400 --groups docker
}

# from_outside fetches the published port as another machine would, which takes forwarding.
from_outside() {
	if [[ ! -e /run/netns/client ]]; then
		ip netns add client
		ip link add client type veth peer name eth0 netns client
		ip address add 198.18.250.1/30 dev client
		ip link set client up
		ip -n client address add 198.18.250.2/30 dev eth0
		ip -n client link set eth0 up
	fi
	ip netns exec client curl -fsS --max-time 10 --retry 20 --retry-all-errors --retry-delay 3 198.18.250.1:8080
}

try() {
	works "the published port answers" from_outside
	works "a container's files are as they were" docker exec shop busybox sh -c \
		'busybox stat -c %a:%u /tmp /www/index.html | busybox xargs | busybox grep -x "777:0 666:4242"'
	works "a container starts again" docker restart -t 1 shop
	works "kim runs a new container, with a volume" by_key kim docker run --rm --user 4242 -v /srv/shared:/shared shop busybox touch /shared/$RANDOM
	works "the published port answers again" from_outside
}
