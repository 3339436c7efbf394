import { loopbackCertificate } from '../../e2e/support/doubles/keys.mjs';
import { PASSWORD, Service, URL_PASSWORD, accepts, freePort, run } from './service.mjs';

export async function startRabbitMq() {
  const [port, tlsPort, epmdPort] = [await freePort(), await freePort(), await freePort()];
  const { certificateFile, privateKeyFile } = loopbackCertificate();
  const rabbit = new Service();
  const env = {
    PATH: process.env.PATH,
    HOME: rabbit.folder,
    LANG: 'C.UTF-8',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: epmdPort,
    ERL_AFLAGS: '-kernel inet_dist_use_interface {127,0,0,1}',
    RABBITMQ_DIST_PORT: await freePort(),
    RABBITMQ_NODENAME: 'test@localhost',
    RABBITMQ_CONF_ENV_FILE: rabbit.path('env.conf'),
    RABBITMQ_ADVANCED_CONFIG_FILE: rabbit.path('advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: rabbit.path('plugins'),
    RABBITMQ_MNESIA_BASE: rabbit.path('data'),
    RABBITMQ_LOG_BASE: rabbit.path('log'),
    RABBITMQ_CONFIG_FILE: rabbit.write('rabbitmq.conf', [
      ...[`listeners.tcp.1 = 127.0.0.1:${port}`, `listeners.ssl.1 = 127.0.0.1:${tlsPort}`],
      ...[`ssl_options.certfile = ${certificateFile}`, `ssl_options.keyfile = ${privateKeyFile}`],
      ...['default_user = shop', `default_pass = ${PASSWORD}`],
    ]),
  };
  return Object.assign(rabbit, {
    url: `amqp://shop:${URL_PASSWORD}@127.0.0.1:${port}/`,
    tlsUrl: `amqps://shop:${URL_PASSWORD}@localhost:${tlsPort}/`,
    control: (...words) => run('/usr/lib/rabbitmq/bin/rabbitmqctl', words, { env }),
    // Killed just after a durable queue is declared, 3.10 may forget it, with confirmed messages.
    syncSchema: () => rabbit.control('eval', 'mnesia:sync_log().'),
    // Left to Erlang, this would be a daemon that nobody stops.
    companions: [await new Service().launch('epmd', [], { env, ready: accepts(epmdPort) })],
  }).launch('/usr/lib/rabbitmq/bin/rabbitmq-server', [], { env, ready: accepts(tlsPort) });
}
