"""This module says which regions of AWS, Azure and Google Cloud lie in which jurisdiction.

London (`eu-west-2`) and Zurich (`eu-central-2`) are not in the EU, whatever their names suggest.
"""

_REGIONS_BY_JURISDICTION = {
    "EU": """eu-central-1 eu-west-1 eu-west-3 eu-north-1 eu-south-1 eu-south-2
        westeurope northeurope francecentral germanywestcentral swedencentral italynorth polandcentral spaincentral
        europe-west1 europe-west3 europe-west4 europe-west8 europe-west9 europe-north1 europe-central2
        europe-southwest1""",
    "UK": "eu-west-2 uksouth ukwest europe-west2",
    "CH": "eu-central-2 switzerlandnorth switzerlandwest europe-west6",
    "NO": "norwayeast",
    "US": """us-east-1 us-east-2 us-west-1 us-west-2 us-gov-west-1
        eastus eastus2 westus westus2 westus3 centralus northcentralus southcentralus westcentralus
        us-central1 us-east1 us-east4 us-west1 us-west4""",
    "CA": "ca-central-1 canadacentral canadaeast northamerica-northeast1",
    "BR": "sa-east-1 brazilsouth southamerica-east1",
    "AU": "ap-southeast-2 australiaeast australiasoutheast australiacentral australia-southeast1",
    "JP": "ap-northeast-1 ap-northeast-3 japaneast japanwest asia-northeast1",
    "KR": "ap-northeast-2 koreacentral asia-northeast3",
    "IN": "ap-south-1 centralindia southindia westindia asia-south1",
    "SG": "ap-southeast-1 southeastasia asia-southeast1",
    "CN": "cn-north-1 cn-northwest-1 chinaeast2 chinaeast3 chinanorth2 chinanorth3",
}

ANYWHERE = ("GLOBAL", "MULTI-REGION")
"""A contract that names one of these as its jurisdiction allows every region."""
JURISDICTION_OF = {region: name for name, regions in _REGIONS_BY_JURISDICTION.items() for region in regions.split()}
