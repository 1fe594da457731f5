// Sends node's connections to easel's egress proxy, where it does not obey the variables itself.
'use strict';
if (process.env.https_proxy && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  const net = require('net');
  const tls = require('tls');
  const { Duplex } = require('stream');
  const url = new URL(process.env.https_proxy);
  const proxy = { host: url.hostname, port: Number(url.port) };
  const own = new RegExp('^(localhost|.*\\.localhost|127\\.[0-9.]+|0\\.0\\.0\\.0|::1?)$');
  const isFar = (options) => options && options.host && options.port && !options.socket &&
    !options.socketPath && !own.test(options.host) && options.host !== require('os').hostname();

  // The proxy finds the way for plain HTTP by the Host header.
  const connect = net.Socket.prototype.connect;
  net.Socket.prototype.connect = function (...given) {
    const words = Array.isArray(given[0]) ? given[0] : given;
    if (isFar(words[0])) words[0] = { ...words[0], ...proxy };
    return connect.apply(this, given);
  };

  const tunnel = (socket, { host, port }) => {
    const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
    const stream = new Duplex({
      read: () => socket.resume(),
      write: (bytes, _, done) => socket.write(bytes, done),
      final: (done) => socket.end(done),
      destroy: (error, done) => { socket.destroy(); done(error); },
    });
    socket.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n`);
    socket.on('error', (error) => stream.destroy(error)).on('end', () => stream.push(null));
    // The proxy writes its answer in one piece, and the server waits for the client's hello.
    socket.once('data', (answer) => {
      const end = answer.indexOf('\r\n\r\n') + 4;
      if (!answer.toString('latin1').startsWith('HTTP/1.1 200'))
        return stream.destroy(new Error(answer.subarray(end).toString().trim()));
      stream.push(answer.subarray(end));
      socket.on('data', (bytes) => stream.push(bytes) || socket.pause());
    });
    return stream;
  };

  const connectSecurely = tls.connect;
  tls.connect = function (options, ...rest) {
    if (!isFar(options)) return connectSecurely.call(this, options, ...rest);
    const socket = net.connect(proxy);
    const secure = connectSecurely.call(this, { ...options, socket: tunnel(socket, options) }, ...rest);
    secure.ref = () => socket.ref() && secure;
    secure.unref = () => socket.unref() && secure;
    return secure;
  };
}
