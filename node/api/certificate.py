"""The self-signed certificate of the shared API. Access keys pin it, so its name and dates do not matter."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ..home.paths import replacing


def ensure_certificate(file: Path) -> str:
    """Makes the file, with its private key, if need be. Returns the certificate's SHA-256."""
    if not file.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "fedke")])
        start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
        builder = x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), start, end
        )
        pem = serialization.Encoding.PEM
        with replacing(file) as output:
            output.write(builder.sign(key, hashes.SHA256()).public_bytes(pem))
            output.write(
                key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            )
    return x509.load_pem_x509_certificate(file.read_bytes()).fingerprint(hashes.SHA256()).hex()
