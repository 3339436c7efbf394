package lapse.client;

import java.time.Instant;

/**
 * What a buyer pays at a provider.
 *
 * @param codeUrl the text of the QR code
 * @param qrSvg its picture
 */
public record Trade(
        String id, String provider, String order, long amount, String currency, Instant expiresAt,
        String codeUrl, String qrSvg) {}
