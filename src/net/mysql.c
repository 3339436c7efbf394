#include "net/mysql.h"

#include <errmsg.h>
#include <errno.h>
#include <openssl/x509.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "base/invariant.h"
#include "net/sql_text.h"

/* The server's errors. */
#define UNKNOWN_TIME_ZONE         1298
#define SECURE_TRANSPORT_REQUIRED 3159

/* Each is stricter than the one before. */
enum ssl_mode {
    SSL_DISABLED,
    SSL_PREFERRED,
    SSL_REQUIRED,
    SSL_VERIFY_CA,
    SSL_VERIFY_IDENTITY,
};

static const char *const mode_names[] = {"DISABLED",  "PREFERRED",       "REQUIRED",
                                         "VERIFY_CA", "VERIFY_IDENTITY", NULL};

/* The URL */

static bool read_mode(const struct url *url, enum ssl_mode *mode, struct error *error)
{
    const char *given = url_option(url, "ssl-mode");
    bool has_authority = url_option(url, "ca_file") != NULL;
    int usual = has_authority ? SSL_VERIFY_IDENTITY : SSL_DISABLED;
    int found = given ? text_choice_caseless(text_of(given), mode_names) : usual;

    if (found < 0) {
        return error_set(error, "has an ssl-mode that is not one of: DISABLED PREFERRED REQUIRED "
                                "VERIFY_CA VERIFY_IDENTITY");
    }
    if (has_authority && found < SSL_REQUIRED) {
        return error_set(error, "has a ca_file, which ssl-mode=%s would not use",
                         mode_names[found]);
    }
    if (!has_authority && found == SSL_VERIFY_CA) {
        return error_set(error, "needs a ca_file for ssl-mode=VERIFY_CA, such as MySQL's ca.pem");
    }
    *mode = has_authority && found == SSL_REQUIRED ? SSL_VERIFY_CA : (enum ssl_mode)found;
    return true;
}

bool net_mysql_check(const struct url *url, const char *const *option_names, struct error *error)
{
    static const char *const ours[] = {NET_MYSQL_OPTION_NAMES, NULL};
    const char *ca_file = url_option(url, "ca_file");
    enum ssl_mode mode;

    if (!url_check_options(url, option_names, error) || !read_mode(url, &mode, error)) {
        return false;
    }
    for (size_t i = 0; i < url->options.count; i++) {
        const struct url_option *option = &url->options.at[i];
        if (text_choice(text_of(option->name), ours) >= 0 &&
            strcmp(option->value, url_option(url, option->name)) != 0) {
            return error_set(error, "has two values for %s", option->name);
        }
    }
    return ca_file == NULL || access(ca_file, R_OK) == 0 ||
           error_set(error, "has a ca_file that cannot be read: %s", strerror(errno));
}

/* TLS */

#if MARIADB_PACKAGE_VERSION_ID >= 30402
/* The connection that is logging in. The library gives its callback only a private struct. */
static _Thread_local MYSQL *checked;

/* From 3.4 on, the library checks both the authority and the name, unless it is given a function to
 * call instead. That returns 0 to accept. */
static int accept_any_certificate(void *tls, unsigned flags)
{
    (void)tls;
    (void)flags;
    checked->net.tls_verify_status = MARIADB_TLS_VERIFY_OK;
    return 0;
}

static int accept_any_name(void *tls, unsigned flags)
{
    (void)tls;
    (void)flags;
    return checked->net.tls_verify_status != MARIADB_TLS_VERIFY_OK;
}

static void limit_checks(MYSQL *connection, enum ssl_mode mode)
{
    const char *library = "";

    checked = connection;

    /* Only OpenSSL has checked the authority by the time of the call. */
    mariadb_get_infov(connection, MARIADB_TLS_LIBRARY, (void *)&library);
    if (mode < SSL_VERIFY_CA || strncmp(library, "OpenSSL", 7) == 0) {
        mysql_optionsv(connection, MARIADB_OPT_TLS_VERIFICATION_CALLBACK,
                       mode < SSL_VERIFY_CA ? accept_any_certificate : accept_any_name);
    }
}
#else
/* The library checks the authority if it is given one, and never the name. Left at that, it would
 * log in to a server that has no TLS, with the password in clear. A fingerprint makes it insist on
 * TLS, and an empty one is not compared. */
static void limit_checks(MYSQL *connection, enum ssl_mode mode)
{
    (void)mode;
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){false});
    mysql_options(connection, MARIADB_OPT_TLS_PEER_FP, "");
}
#endif

/* Names the system's authorities explicitly, because with none some versions of the library skip
 * some checks. */
static void trust_the_system(MYSQL *connection)
{
    const char *file = getenv(X509_get_default_cert_file_env());
    const char *folder = getenv(X509_get_default_cert_dir_env());

    file = file ? file : X509_get_default_cert_file();
    if (access(file, R_OK) == 0) {
        mysql_options(connection, MYSQL_OPT_SSL_CA, file);
    }
    mysql_options(connection, MYSQL_OPT_SSL_CAPATH, folder ? folder : X509_get_default_cert_dir());
}

/* In any mode but the first, a server without TLS is left before the login. */
static void set_tls(MYSQL *connection, enum ssl_mode mode, const char *ca_file)
{
    my_bool secure = (my_bool)(mode != SSL_DISABLED);

    mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &secure);
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &secure);
    if (ca_file != NULL) {
        mysql_options(connection, MYSQL_OPT_SSL_CA, ca_file);
    } else if (mode == SSL_VERIFY_IDENTITY) {
        trust_the_system(connection);
    }
    if (secure && mode != SSL_VERIFY_IDENTITY) {
        limit_checks(connection, mode);
    }
}

/* Connecting */

static void start_library(void)
{
    INVARIANT(mysql_library_init(0, NULL, NULL) == 0);
}

static MYSQL *new_connection(int64_t timeout_ms)
{
    static uv_once_t once = UV_ONCE_INIT;
    unsigned timeout_s = (unsigned)(timeout_ms + 999) / 1000;

    uv_once(&once, start_library);
    MYSQL *connection = mysql_init(NULL);
    INVARIANT(connection != NULL);
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});

    /* Left alone, the library takes "localhost" for a Unix socket and ignores the port. */
    mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    return connection;
}

static bool log_in(MYSQL *connection, const struct url *url, enum ssl_mode mode)
{
    set_tls(connection, mode, url_option(url, "ca_file"));
    return mysql_real_connect(connection, url->host, url->user, url->password,
                              url->path[0] ? url->path : NULL, (unsigned)url->port, NULL,
                              CLIENT_MULTI_RESULTS) != NULL;
}

static bool lacks_tls(MYSQL *failed)
{
    return mysql_errno(failed) == CR_SSL_CONNECTION_ERROR &&
           (failed->server_capabilities & CLIENT_SSL) == 0;
}

static const char *advice_for(MYSQL *failed, enum ssl_mode mode)
{
    if (mysql_errno(failed) == SECURE_TRANSPORT_REQUIRED) {
        return " Add ssl-mode=REQUIRED, or a stricter mode, to the URL.";
    }
    if (mysql_errno(failed) == CR_SSL_CONNECTION_ERROR && !lacks_tls(failed) &&
        mode == SSL_VERIFY_IDENTITY) {
        return ". A certificate that MySQL made for itself names no host, and needs "
               "ssl-mode=VERIFY_CA with its ca.pem as the ca_file.";
    }
    return "";
}

MYSQL *net_mysql_connect(const struct url *url, int64_t timeout_ms, struct error *error)
{
    enum ssl_mode mode = SSL_DISABLED;

    INVARIANT(read_mode(url, &mode, error));
    MYSQL *connection = new_connection(timeout_ms);
    bool connected = log_in(connection, url, mode);

    if (!connected && mode == SSL_PREFERRED && lacks_tls(connection)) {
        mysql_close(connection);
        connection = new_connection(timeout_ms);
        connected = log_in(connection, url, SSL_DISABLED);
    }
    if (!connected) {
        error_set(error, "%s%s", mysql_error(connection), advice_for(connection, mode));
    } else if (mode >= SSL_REQUIRED && mysql_get_ssl_cipher(connection) == NULL) {
        connected = error_set(error, "the URL asks for TLS, which the server does not have");
    }
    if (!connected) {
        mysql_close(connection);
    }
    return connected ? connection : NULL;
}

bool net_mysql_run(MYSQL *connection, struct text sql)
{
    int status = mysql_real_query(connection, sql.at, sql.size);

    if (status != 0) {
        return false;
    }
    while (status == 0) {
        mysql_free_result(mysql_store_result(connection));
        status = mysql_errno(connection) ? 1 : mysql_next_result(connection);
    }
    return status < 0;
}

/* The server says nothing unasked, except why it is leaving. */
bool net_mysql_has_hung_up(MYSQL *connection)
{
    return poll(&(struct pollfd){mysql_get_socket(connection), POLLIN, 0}, 1, 0) > 0;
}

bool net_mysql_set_zone(MYSQL *connection, const char *zone, struct error *error)
{
    struct arena arena = {0};
    bool is_set = zone == NULL || net_mysql_run(connection, sql_zone_command(zone, true, &arena));

    arena_free(&arena);
    return is_set ||
           error_set(error, "%s%s", mysql_error(connection),
                     mysql_errno(connection) == UNKNOWN_TIME_ZONE
                         ? ". Load the server's tables of zones, or give timezone an offset such "
                           "as +08:00."
                         : "");
}
