/* Both sides of TLS, in memory. The server's signed key share is often spoiled on its way. */
#include "difference.h"

#include <openssl/ssl.h>

enum { SERVER, CLIENT, SIDES, FLIGHTS = 3, LONGEST_FLIGHT = 8192 };
enum { RECORD_HEADER = 5, MESSAGE_HEADER = 4, HANDSHAKE = 22, SERVER_KEY_EXCHANGE = 12 };
enum harm { SIGNATURE_TAG, SIGNATURE_END, POINT_TAG, NO_HARM };

/* In TLS 1.2, OpenSSL sends that message in a record of its own (RFC 8422, section 5.4). */
static void spoil_key_exchange(unsigned char *flight, int length, enum harm harm)
{
    for (int at = 0, bytes; at + RECORD_HEADER < length; at += RECORD_HEADER + bytes) {
        unsigned char *message = flight + at + RECORD_HEADER, *point = message + MESSAGE_HEADER + 4;
        bytes = flight[at + 3] << 8 | flight[at + 4];
        if (flight[at] == HANDSHAKE && *message == SERVER_KEY_EXCHANGE)
            *(harm == POINT_TAG ? point : harm == SIGNATURE_TAG ? point + point[-1] + 4 : message + bytes - 1) ^= 8;
    }
}

static void send_flight(SSL *from, SSL *to, enum harm harm)
{
    unsigned char flight[LONGEST_FLIGHT] = {0};
    const int length = BIO_read(SSL_get_wbio(from), flight, LONGEST_FLIGHT - ROOM);
    if (harm != NO_HARM)
        spoil_key_exchange(flight, length, harm);
    if (length > 0)
        BIO_write(SSL_get_rbio(to), flight, length);
}

static void shake_hands(SSL_CTX *const settings[SIDES], enum harm harm)
{
    SSL *sides[SIDES];
    unsigned char secrets[SIDES][32];
    for (int side = 0; side < SIDES; side++) {
        sides[side] = SSL_new(settings[side]);
        SSL_set_bio(sides[side], BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    }
    for (int flight = 0; flight < FLIGHTS; flight++) {
        SHOW(SSL_connect(sides[CLIENT]));
        send_flight(sides[CLIENT], sides[SERVER], NO_HARM);
        SHOW(SSL_accept(sides[SERVER]));
        send_flight(sides[SERVER], sides[CLIENT], flight == 0 ? harm : NO_HARM);
    }
    bool done = true;
    for (int side = 0; side < SIDES; side++) {
        done = done && SHOW(SSL_is_init_finished(sides[side])) && SHOW(SSL_get_negotiated_group(sides[side])) &&
               SHOW(SSL_export_keying_material(sides[side], secrets[side], 32, "label", 5, NULL, 0, 0)) > 0;
        SSL_free(sides[side]);
    }
    if (done)
        SHOW(memcmp(secrets[SERVER], secrets[CLIENT], 32) == 0);
}

void use_tls(void)
{
    const struct key *key = some_key();
    EVP_PKEY_CTX *check = EVP_PKEY_CTX_new_from_pkey(library, key->object, NULL);
    const bool is_sound = SHOW(EVP_PKEY_check(check)) == 1; /* or the errors would depend on the nonce */
    EVP_PKEY_CTX_free(check);
    X509 *certificate = is_sound ? certificate_of(key->object, key->object) : NULL;
    if (!certificate)
        return;
    const int version = one_in(3) ? TLS1_3_VERSION : TLS1_2_VERSION;
    const bool names_group = version == TLS1_2_VERSION && !one_in(8);
    SSL_CTX *settings[SIDES];
    for (int side = 0; side < SIDES; side++) {
        settings[side] = SSL_CTX_new_ex(library, NULL, TLS_method());
        SSL_CTX_set_security_level(settings[side], 0);
        SSL_CTX_set_max_proto_version(settings[side], version);
        if (names_group)
            SHOW(SSL_CTX_set1_groups_list(settings[side], key->curve->name));
    }
    SSL_CTX_set_verify(settings[CLIENT], SSL_VERIFY_PEER, NULL);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(settings[CLIENT]), certificate);
    SHOW(SSL_CTX_use_certificate(settings[SERVER], certificate));
    SHOW(SSL_CTX_use_PrivateKey(settings[SERVER], key->object));
    shake_hands(settings, names_group && one_in(2) ? below(NO_HARM) : NO_HARM);
    for (int side = 0; side < SIDES; side++)
        SSL_CTX_free(settings[side]);
    X509_free(certificate);
}
