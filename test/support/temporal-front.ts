import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';

/** The front door of a shared service, which the development server lacks: TLS, and a client certificate or an API key. */
export async function startFront(address, { server: { cert, key }, clientAuthority, apiKey }) {
  const upstream = connect(`http://${address}`).on('error', () => {});
  const front = createSecureServer({ cert, key, ca: clientAuthority?.cert, requestCert: !!clientAuthority });
  const sessions = new Set([upstream]);
  front.on('session', (session) => sessions.add(session.on('error', () => {})));
  front.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = {
        ':status': 200,
        'content-type': 'application/grpc',
        'grpc-status': '16',
        'grpc-message': 'Request unauthorized.',
      };
      return stream.respond(refusal, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    let trailers = {};
    call.on('trailers', (received) => {
      trailers = received;
    });
    call.on('response', (answer) => {
      if (stream.destroyed) return;
      if ('grpc-status' in answer) return stream.respond(answer, { endStream: true });
      stream.respond(answer, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(trailers));
      call.pipe(stream);
    });
    stream.on('close', () => call.close(8)).pipe(call);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${front.address().port}`,
    stop() {
      for (const session of sessions) session.destroy();
      front.close();
    },
  };
}
