/* Certificates, requests, revocation lists and CMS. Each is signed and checked; then it gets a signature of the
 * model's, good or spoiled, and is checked again. */
#include "difference.h"

#include <openssl/cms.h>
#include <openssl/pkcs7.h>

static X509_NAME *the_name(void)
{
    X509_NAME *name = X509_NAME_new();
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"name", -1, -1, 0);
    return name;
}

X509 *certificate_of(EVP_PKEY *subject, EVP_PKEY *issuer)
{
    X509 *certificate = X509_new_ex(library, NULL);
    X509_NAME *name = the_name();
    X509_set_subject_name(certificate, name);
    X509_set_issuer_name(certificate, name);
    X509_NAME_free(name);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    ASN1_TIME_set_string(X509_getm_notBefore(certificate), "000101000000Z");
    ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z");
    if (SHOW(X509_set_pubkey(certificate, subject)) > 0 && SHOW(X509_sign(certificate, issuer, EVP_sha256()) > 0))
        return certificate;
    X509_free(certificate);
    return NULL;
}

static void replace_signature(const ASN1_STRING *place, const struct key *key, const unsigned char *signed_part,
                              int length)
{
    const struct bytes digest = digest_of("SHA256", signed_part, (size_t)length);
    const struct bytes signature = some_signature(key->curve, key->point_owner, &digest);
    ASN1_STRING_set((ASN1_STRING *)place, signature.data, (int)signature.length);
}

static void check_chain(X509 *certificate)
{
    X509_STORE *trusted = X509_STORE_new();
    X509_STORE_CTX *context = X509_STORE_CTX_new_ex(library, NULL);
    X509_STORE_add_cert(trusted, certificate);
    X509_STORE_set_flags(trusted, X509_V_FLAG_CHECK_SS_SIGNATURE);
    X509_STORE_CTX_init(context, trusted, certificate, NULL);
    SHOW(X509_verify_cert(context));
    SHOW(X509_STORE_CTX_get_error(context));
    X509_STORE_CTX_free(context);
    X509_STORE_free(trusted);
}

/* With any other point, what becomes of a signature or an exchange depends on the nonce. */
static bool has_sound_point(const struct key *key)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(library, key->object, NULL);
    const bool is_sound = SHOW(EVP_PKEY_public_check(context)) == 1;
    EVP_PKEY_CTX_free(context);
    return is_sound;
}

static void check_certificate(const struct key *key, X509 *certificate, unsigned char **der)
{
    const ASN1_BIT_STRING *signature;
    if (has_sound_point(key))
        SHOW(X509_verify(certificate, key->object));
    X509_get0_signature(&signature, NULL, certificate);
    const int length = i2d_re_X509_tbs(certificate, der);
    replace_signature(signature, key, *der, length);
    SHOW(X509_verify(certificate, key->object));
    check_chain(certificate);
}

static void check_request(const struct key *key, unsigned char **der)
{
    const ASN1_BIT_STRING *signature;
    X509_REQ *request = X509_REQ_new_ex(library, NULL);
    X509_REQ_set_version(request, X509_REQ_VERSION_1);
    if (SHOW(X509_REQ_set_pubkey(request, key->object)) > 0 &&
        SHOW(X509_REQ_sign(request, key->object, EVP_sha256()) > 0)) {
        if (has_sound_point(key))
            SHOW(X509_REQ_verify_ex(request, key->object, library, NULL));
        X509_REQ_get0_signature(request, &signature, NULL);
        const int length = i2d_re_X509_REQ_tbs(request, der);
        replace_signature(signature, key, *der, length);
        SHOW(X509_REQ_verify_ex(request, key->object, library, some_properties()));
    }
    X509_REQ_free(request);
}

static void check_revocation_list(const struct key *key, const X509 *certificate, unsigned char **der)
{
    const ASN1_BIT_STRING *signature;
    X509_CRL *list = X509_CRL_new_ex(library, NULL);
    X509_CRL_set_issuer_name(list, X509_get_subject_name(certificate));
    X509_CRL_set1_lastUpdate(list, X509_get0_notBefore(certificate));
    if (SHOW(X509_CRL_sign(list, key->object, EVP_sha256()) > 0)) {
        if (has_sound_point(key))
            SHOW(X509_CRL_verify(list, key->object));
        X509_CRL_get0_signature(list, &signature, NULL);
        const int length = i2d_re_X509_CRL_tbs(list, der);
        replace_signature(signature, key, *der, length);
        SHOW(X509_CRL_verify(list, key->object));
    }
    X509_CRL_free(list);
}

void use_certificate(void)
{
    const struct key *key = some_key();
    X509 *certificate = certificate_of(key->object, key->object);
    unsigned char *der = NULL;
    if (!certificate)
        return;
    if (one_in(2))
        check_certificate(key, certificate, &der);
    else if (one_in(2))
        check_request(key, &der);
    else
        check_revocation_list(key, certificate, &der);
    OPENSSL_free(der);
    X509_free(certificate);
}

enum { CONTENT_BYTES = 50 };

/* With attributes, the model's signature is of the wrong bytes, but it takes another way through OpenSSL. */
static void sign_content(const struct key *key, X509 *certificate, BIO *content)
{
    const unsigned flags = CMS_BINARY | CMS_NO_SIGNER_CERT_VERIFY | (one_in(2) ? CMS_NOATTR : CMS_NOSMIMECAP);
    CMS_ContentInfo *message = MADE(CMS_sign_ex(certificate, key->object, NULL, content, flags, library, NULL));
    if (!message)
        return;
    if (has_sound_point(key))
        SHOW(CMS_verify(message, NULL, NULL, NULL, NULL, flags));
    CMS_SignerInfo *signer = sk_CMS_SignerInfo_value(CMS_get0_SignerInfos(message), 0);
    replace_signature(CMS_SignerInfo_get0_signature(signer), key, MESSAGE, CONTENT_BYTES);
    SHOW(CMS_verify(message, NULL, NULL, NULL, NULL, flags));
    CMS_ContentInfo_free(message);
}

static void sign_content_as_pkcs7(const struct key *key, X509 *certificate, BIO *content)
{
    const int flags = PKCS7_BINARY | PKCS7_NOVERIFY | PKCS7_NOATTR;
    PKCS7 *message = MADE(PKCS7_sign_ex(certificate, key->object, NULL, content, flags, library, NULL));
    if (!message)
        return;
    const PKCS7_SIGNER_INFO *signer = sk_PKCS7_SIGNER_INFO_value(PKCS7_get_signer_info(message), 0);
    replace_signature(signer->enc_digest, key, MESSAGE, CONTENT_BYTES);
    SHOW(PKCS7_verify(message, NULL, NULL, NULL, NULL, flags));
    PKCS7_free(message);
}

static void seal_content(const struct key *key, X509 *certificate, BIO *content)
{
    STACK_OF(X509) *recipients = sk_X509_new_null();
    sk_X509_push(recipients, certificate);
    CMS_ContentInfo *message = MADE(CMS_encrypt_ex(recipients, content, EVP_aes_128_cbc(), CMS_BINARY, library, NULL));
    BIO *opened = BIO_new(BIO_s_mem());
    unsigned char *der = NULL;
    const int length = message ? i2d_CMS_ContentInfo(message, &der) : 0;
    CMS_ContentInfo *read = CMS_ContentInfo_new_ex(library, NULL);
    if (length > 0 && d2i_CMS_ContentInfo(&read, &(const unsigned char *){der}, length) &&
        SHOW(CMS_decrypt(read, key->object, certificate, NULL, opened, CMS_BINARY)) > 0) {
        char *data;
        const long bytes = BIO_get_mem_data(opened, &data);
        show_bytes("content", data, (size_t)bytes);
    }
    OPENSSL_free(der);
    BIO_free(opened);
    CMS_ContentInfo_free(read);
    CMS_ContentInfo_free(message);
    sk_X509_free(recipients);
}

void use_cms(void)
{
    const struct key *key = some_key();
    X509 *certificate = certificate_of(key->object, key->object);
    BIO *content = BIO_new_mem_buf(MESSAGE, CONTENT_BYTES);
    if (certificate && one_in(3) && has_sound_point(key))
        seal_content(key, certificate, content);
    else if (certificate && one_in(4))
        sign_content_as_pkcs7(key, certificate, content);
    else if (certificate)
        sign_content(key, certificate, content);
    BIO_free(content);
    X509_free(certificate);
}
