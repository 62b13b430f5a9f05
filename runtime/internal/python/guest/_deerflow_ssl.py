"""Stands in for ssl. The host speaks TLS and always checks the certificate, whatever a context says."""

from enum import IntEnum
from typing import Any

# urllib3 warns unless this names OpenSSL.
OPENSSL_VERSION, OPENSSL_VERSION_INFO, OPENSSL_VERSION_NUMBER = "OpenSSL 3 (in its place, the host's TLS)", (3, 0, 0, 0, 0), 0x30000000
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS, PROTOCOL_SSLv23, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT = 2, 2, 5, 16
OP_NO_COMPRESSION = OP_NO_TICKET = OP_NO_SSLv2 = OP_NO_SSLv3 = OP_LEGACY_SERVER_CONNECT = VERIFY_X509_STRICT = VERIFY_X509_PARTIAL_CHAIN = 0
HAS_SNI = HAS_NEVER_CHECK_COMMON_NAME = True


class TLSVersion(IntEnum):
    MINIMUM_SUPPORTED, MAXIMUM_SUPPORTED, TLSv1, TLSv1_1, TLSv1_2, TLSv1_3 = -2, -1, 769, 770, 771, 772


class Purpose(IntEnum):
    SERVER_AUTH, CLIENT_AUTH = 0, 1


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


class SSLWantReadError(SSLError):
    pass


class SSLSyscallError(SSLError):
    pass


class SSLSocket:
    pass


class SSLObject:
    pass


CertificateError = SSLCertVerificationError


class SSLContext:
    options, verify_flags, verify_mode, check_hostname, post_handshake_auth = 0, 0, CERT_REQUIRED, True, None

    def __init__(self, *args: object, **options: object) -> None:
        pass

    load_verify_locations = load_default_certs = set_default_verify_paths = set_alpn_protocols = set_ciphers = __init__

    def load_cert_chain(self, *args: object, **options: object) -> None:
        raise SSLError("this sandbox can't send a client certificate")

    def wrap_socket(self, sock: Any, *args: object, **options: object) -> Any:
        sock.scheme = "https"
        return sock


create_default_context = _create_default_https_context = _create_unverified_context = _create_stdlib_context = SSLContext
