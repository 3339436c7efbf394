import { loopbackKeyStore } from '../../e2e/support/doubles/keys.mjs';
import { JAVA_FLAGS, PASSWORD, Service, URL_PASSWORD, freePort } from './service.mjs';

const SPRING = 'http://www.springframework.org/schema/beans';
const CORE = 'http://activemq.apache.org/schema/core';

export async function startActiveMq() {
  const broker = new Service();
  const [port, tlsPort, jmsPort] = [await freePort(), await freePort(), await freePort()];
  const config = broker.write('activemq.xml', [
    `<beans xmlns="${SPRING}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`,
    ` xsi:schemaLocation="${SPRING} ${SPRING}/spring-beans-2.0.xsd ${CORE} ${CORE}/activemq-core.xsd">`,
    `<broker xmlns="${CORE}" useJmx="false" schedulerSupport="true" dataDirectory="data">`,
    '<plugins><simpleAuthenticationPlugin><users>',
    `<authenticationUser username="shop" password="${PASSWORD}" groups="all"/>`,
    '</users></simpleAuthenticationPlugin></plugins>',
    '<transportConnectors>',
    `<transportConnector uri="stomp://127.0.0.1:${port}"/>`,
    `<transportConnector uri="stomp+ssl://127.0.0.1:${tlsPort}"/>`,
    `<transportConnector uri="tcp://127.0.0.1:${jmsPort}"/>`,
    '</transportConnectors></broker></beans>',
  ]);
  const logging = broker.write('log.properties', [
    'log4j.rootLogger=INFO,out',
    'log4j.appender.out=org.apache.log4j.ConsoleAppender',
    'log4j.appender.out.layout=org.apache.log4j.SimpleLayout',
  ]);
  const { file, password } = loopbackKeyStore();
  return Object.assign(broker, {
    url: `stomp://shop:${URL_PASSWORD}@127.0.0.1:${port}`,
    tlsUrl: `stomps://shop:${URL_PASSWORD}@127.0.0.1:${tlsPort}`,
    jmsUrl: `tcp://127.0.0.1:${jmsPort}`,
  }).launch(
    'java',
    [
      ...[...JAVA_FLAGS, `-Dlog4j.configuration=file:${logging}`],
      ...[`-Djavax.net.ssl.keyStore=${file}`, `-Djavax.net.ssl.keyStorePassword=${password}`],
      ...['-Dactivemq.home=/usr/share/activemq', `-Dactivemq.base=${broker.folder}`],
      ...['-jar', '/usr/share/activemq/bin/activemq.jar', 'start', `xbean:file:${config}`],
    ],
    { ready: () => /ActiveMQ .*\) started/.test(broker.output) },
  );
}
